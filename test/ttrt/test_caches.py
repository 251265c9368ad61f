"""A cache is memory: an update is seen by all that follows, through loops and branches too."""

import numpy as np
import pytest

MODEL = """
!c = tensor<1x1x4x2xf32>
!t = tensor<1x1x1x2xf32>
!i = tensor<1xi32>
func.func @f(%c: !c, %t: !t, %p: !i, %flag: tensor<i1>) -> !t {{
  %zero = ttir.constant {{value = dense<0> : !i}} : () -> !i
  %one = ttir.constant {{value = dense<1> : !i}} : () -> !i
  %holds = tensor.extract %flag[] : tensor<i1>
  {}
  return %y : !t
}}"""


def update(cache, at):
    return f"ttir.update_cache {cache}, %t, {at} {{batch_offset = 0}} : (!c, !t, !i) -> !c\n"


def total(cache):
    return f"ttir.sum {cache} {{dim_arg = [2], keep_dim = true}} : (!c) -> !t\n"


def loop(first, type_, body, result="%r"):
    """Counts %i up to %p. The body takes %s and gives %next."""
    return f"""%end, {result} = scf.while (%i = %zero, %s = {first})
        : (!i, {type_}) -> (!i, {type_}) {{
      %below = ttir.lt %i, %p : (!i, !i) -> tensor<1xi1>
      %scalar = ttir.reshape %below {{shape = []}} : (tensor<1xi1>) -> tensor<i1>
      %more = tensor.extract %scalar[] : tensor<i1>
      scf.condition(%more) %i, %s : !i, {type_}
    }} do {{
    ^step(%i: !i, %s: {type_}):
      {body}
      %j = ttir.add %i, %one : !i
      scf.yield %j, %next : !i, {type_}
    }}
    """


CARRIED = loop("%c", "!c", "%next = " + update("%s", "%i"))
GUARDED = f"scf.if %holds {{ %u = {update('%c', '%i')} }}\n"
YIELDED = f"""%r = scf.if %holds -> !c {{
  %u = {update("%c", "%p")}
  scf.yield %u : !c
}} else {{
  scf.yield %c : !c
}}
"""

# With p = 3: the model, its flag, its result, and the rows of the caller's cache.
CASES = {
    "carried": (CARRIED + "%y = " + total("%r"), True, 3, [1, 1, 1, 0]),
    "read by its first name": (CARRIED + "%y = " + total("%c"), True, 3, [1, 1, 1, 0]),
    "filled first": (f"%u = {update('%c', '%p')} {CARRIED} %y = {total('%r')}", True, 4, [1] * 4),
    "captured": (
        loop("%t", "!t", f"%u = {update('%c', '%i')} %next = {total('%u')}", "%y"),
        True,
        3,
        [1, 1, 1, 0],
    ),
    "nested": (loop("%t", "!t", GUARDED + "%next = " + total("%c"), "%y"), True, 3, [1, 1, 1, 0]),
    "nested, not taken": (
        loop("%t", "!t", GUARDED + "%next = " + total("%c"), "%y"),
        False,
        0,
        [0] * 4,
    ),
    "taken": (YIELDED + "%y = " + total("%r"), True, 1, [0, 0, 0, 1]),
    "not taken": (YIELDED + "%y = " + total("%r"), False, 0, [0] * 4),
}


@pytest.mark.parametrize("case", CASES)
def test_updates_reach_later_reads_and_the_caller(ttrt, case):
    body, flag, result, rows = CASES[case]
    arrays = np.zeros((1, 1, 4, 2)), np.ones((1, 1, 1, 2)), np.array([3]), np.array(flag)
    inputs = [f"--input={ttrt.save(f'{n}.npy', array)}" for n, array in enumerate(arrays)]
    (y,) = ttrt.outputs(ttrt.compile(MODEL.format(body)), *inputs, "--enable-golden")
    assert y.ravel().tolist() == [result] * 2
    assert ttrt.load("out/updated_input_0.npy")[0, 0, :, 0].tolist() == rows


def test_a_cache_may_be_made_inside_a_loop(ttrt):
    body = f"""%r = scf.while : () -> !c {{
      %fresh = ttir.add %c, %c : !c
      %never = ttir.logical_xor %flag, %flag : tensor<i1>
      %again = tensor.extract %never[] : tensor<i1>
      scf.condition(%again) %fresh : !c
    }} do {{
    ^step(%s: !c):
      scf.yield
    }}
    scf.if %holds {{ %u = {update("%r", "%zero")} }}
    %y = {total("%r")}"""
    (y,) = ttrt.outputs(ttrt.compile(MODEL.format(body)), "--init=ones")
    assert y.ravel().tolist() == [1 + 3 * 2] * 2


def test_a_rounded_copy_does_not_stand_for_the_cache(ttrt):
    narrow = "tensor<1x1x4x2xbf16>"
    text = MODEL.format(f"%u = {update('%c', '%zero')} %y = ttir.typecast %u : (!c) -> {narrow}")
    text = text.replace("-> !t {", f"-> {narrow} {{").replace("%y : !t", f"%y : {narrow}")
    ttrt.outputs(ttrt.compile(text), "--init=ones")
    assert ttrt.load("out/updated_input_0.npy").shape == (1, 1, 4, 2)
