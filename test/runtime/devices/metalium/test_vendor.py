"""The link checker, and what `--device metalium` says when it cannot run."""

import re
from dataclasses import replace

import numpy as np
import pytest

from harness.graph import Graph, to_mlir
from harness.runner import Runner
from harness.tools import call
from metalium import PREFIX
from metalium.cycles import TABLE, build_library_kernel, make_table
from metalium.descriptors import descriptors
from metalium.kernels import Kernel, KernelError, kernels_of
from metalium.riscv import count_instructions
from metalium.toolchain import build_math_thread, link

READER = Kernel('#include "dataflow_api.h"\nvoid kernel_main() { BODY; }\n', noc=0)


def test_says_how_to_get_the_back_end(tmp_path):
    env = {"TILEWRIGHT_METALIUM_DIR": str(tmp_path)}
    done = call("ttrt", "query", "--device", "metalium", cwd=tmp_path, env=env, status=1)
    assert "scripts/setup-metalium" in done.stdout + done.stderr


@pytest.mark.metalium
@pytest.mark.parametrize(
    ("contents", "cause"), [(None, "not a file"), ("text", "not name a libttsim.so")]
)
def test_refuses_a_bad_ttsim(tmp_path, contents, cause):
    library = tmp_path / "libttsim.so"
    if contents:
        library.write_text(contents)
    env = {"TILEWRIGHT_TTSIM": str(library)}
    done = call("ttrt", "query", "--device", "metalium", cwd=tmp_path, env=env, status=1)
    assert cause in done.stdout + done.stderr


@pytest.mark.metalium
def test_configs_reach_create_kernel():
    assert "[  PASSED  ]" in call(PREFIX / "bin/tilewright-metalium-test").stdout


@pytest.mark.metalium
def test_link_checker_measures_a_kernel():
    code, *_ = link(replace(READER, defines=(("BODY", 'asm(".space 8000")'),)))
    assert 8000 < code.size < 9000
    assert code.limit == 16 * 1024


@pytest.mark.metalium
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("misspelt()", "was not declared"),
        ("void absent(); absent()", "undefined reference"),
        ('asm(".space 17000")', "too large: ncrisc code"),
        ("static volatile char a[4000]; a[0] = 1", "too large: ncrisc data"),
    ],
)
def test_link_checker_refuses(body, cause):
    with pytest.raises(KernelError, match=cause):
        link(replace(READER, defines=(("BODY", body),)))


@pytest.mark.ttsim
def test_link_checker_describes_formats_as_metalium_does(tmp_path, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_CACHE_DIR", str(tmp_path / "cache"))
    g = Graph()
    x, y = g.input((32, 32), "f32"), g.input((32, 32), "bf16")
    results = [g.matmul(x, x), g.exp(y), g.typecast(x, dtype="bf16"), g.typecast(x, dtype="i32")]
    run = Runner(tmp_path, "metalium").check(*results)

    def formats(read):
        texts = (read(f"chlkc_{side}_data_format.h") for side in ("unpack", "pack"))
        return tuple(tuple(re.findall(r"(?<![\w\[])\d+", text)) for text in texts)

    built = {
        formats(lambda name, folder=path.parent: (folder / name).read_text())
        for path in tmp_path.rglob("chlkc_math.cpp")
    }
    assert built == {formats(descriptors(k).get) for k in kernels_of(run.binary) if k.noc is None}


@pytest.mark.metalium
@pytest.mark.parametrize("wide", ["true", "false"])
def test_the_sfpu_library_links_with_either_width_of_dst(tmp_path, wide):
    g = Graph()
    text = to_mlir(g.exp(g.input((32, 32), "bf16")))
    kernels = kernels_of(Runner(tmp_path).compile(text, [f"fp32-dest-acc={wide}"]))
    (compute,) = [kernel for kernel in kernels if "tw::exp_tile" in kernel.text]
    assert all(part.size <= part.limit for part in link(compute))


@pytest.mark.metalium
def test_the_sfpu_costs_are_those_of_the_library():
    assert TABLE.read_text() == make_table(), "run scripts/count-sfpu-cycles"


@pytest.mark.metalium
@pytest.mark.parametrize(
    "chain",
    [
        "finish_product:F32 plain_mul:F32 plain_add:F32 typecast:F32,BF16 plain_relu:F32",
        "mul:BF16 add:BF16 sub:BF16 relu:F32",
        "plain_max:F32 plain_max:F32 plain_max:F32",
        "negative:F32 max:F32 min:F32 abs:F32",
    ],
)
def test_a_chain_costs_no_more_than_its_steps_less_their_loops(chain):
    def price(name, types):
        kind, *result = types.split(",")
        row = rf"Op::{name}, tw::{kind}, {len(result)}}}, {{(\d+), (\d+)}}"
        return np.array(re.search(row, TABLE.read_text()).groups(), int)

    steps = [step.split(":") for step in chain.split()]
    spelt = ", ".join(f"tw::step::{n}_tile<tw::{t.replace(',', ', tw::')}>" for n, t in steps)
    calls = "".join(f"tw::chain_tile<{rows}, {spelt}>(0, 0, {{}});" for rows in (4, 32))
    count = sum(name[-3:] in ("add", "sub", "mul", "max", "min") for name, _ in steps)
    slots = ", ".join(map(str, range(1, count + 1)))
    text = '#include "tilewright/sfpu.h"\nnamespace NAMESPACE { void MAIN { %s } }'
    image, symbols = build_library_kernel(text % calls.replace("{}", slots))
    counted = sorted(count_instructions(image, at) for n, at in symbols.items() if "runChain" in n)
    saved = price("typecast", "F32") - [4, 32]  # A loop, less a move for each vector.
    priced = sum(price(*step) for step in steps) - (len(steps) - 1) * saved
    assert (counted <= priced).all() and (priced <= 1.5 * np.array(counted)).all()


@pytest.mark.metalium
def test_instructions_are_counted_as_they_would_run():
    # Each turn has three instructions, and the function a return.
    loop = r"1: sfpnop\n addi a0, a0, -1\n bnez a0, 1b\n ret"
    text = f"""#include "compute_kernel_api/common.h"
        __attribute__((naked, noipa)) void turns(int) {{ asm("{loop}"); }}
        namespace NAMESPACE {{ void MAIN {{ turns(1); }} }}"""
    image, symbols = build_math_thread(Kernel(text, formats=((0, "Float16_b"),)))
    assert [count_instructions(image, symbols["turns(int)"], n) for n in (1, 100)] == [4, 301]
