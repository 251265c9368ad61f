"""Integers stay exact where 32 bits of one signedness, or a float, would not hold them."""

import numpy as np
import pytest

from harness.cases import find_mistakes, tensor, to_function
from op_cases.common import Maker
from op_cases.elementwise import PREDICATES

SIGNED = tensor([[-(2**31)], [-1], [0], [5], [2**31 - 1]], "i32")
UNSIGNED = tensor([0, 5, 2**31, 3_000_000_000, 2**32 - 1], "ui32")


def check(runner, cases, options=()):
    binary = runner.compile(to_function(cases, False), options)
    run = runner.execute(binary, [x.data for case in cases for x in case.operands])
    assert not find_mistakes(cases, run.outputs)


def test_signed_compares_with_unsigned_on_the_device(runner):
    m = Maker("i32")
    cases = [
        m.case(op, [x, y], tensor(PREDICATES[op](x.data.astype(int), y.data.astype(int)), "i1"))
        for op in ("eq", "ne", "lt", "le", "gt", "ge")
        for x, y in [(SIGNED, UNSIGNED), (UNSIGNED, SIGNED)]
    ]
    check(runner, cases, ["cpu-fallback=off"])


def test_what_needs_64_bits_gets_them(simulator):
    m = Maker("i32")
    greater = np.maximum(SIGNED.data.astype(int), UNSIGNED.data.astype(int))
    large = tensor([2**31 - 1, 2**31 - 4, 2**31 - 7], "i32")
    cases = [
        m.case("maximum", [SIGNED, UNSIGNED], tensor(greater, "ui32")),
        m.case("mean", [large], tensor(2**31 - 4, "i32")),
    ]
    check(simulator, cases)
    with pytest.raises(AssertionError, match="'ttir.mean' cannot run on the device: it needs all"):
        check(simulator, cases, ["cpu-fallback=off"])


def test_the_largest_integer_is_no_limit(simulator):
    x = tensor([-5, 0, 7], "i64")
    case = Maker("i64").case("clamp_scalar", [x], tensor([0, 0, 7], "i64"), min=0.0, max=2.0**63)
    check(simulator, [case], ["cpu-fallback=off"])
