"""Numbers stay exact where the device has no lane of their type."""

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
    check(simulator, cases, ["cpu-fallback=off"])


@pytest.mark.parametrize("dtype", ["i64", "ui64"])
def test_division_of_64_bits(runner, dtype):
    kind = tensor([0], dtype).data.dtype
    rng = np.random.default_rng(0)
    edges = [0, 1, 2, 3, 2**24 + 1, 2**32 - 1, 2**32, 2**63 - 1, 2**63, 2**64 - 3, 2**64 - 1]
    spread = rng.integers(2**64, size=53, dtype=np.uint64) >> rng.integers(
        64, size=53, dtype=np.uint64
    )
    numbers = np.concatenate([np.array(edges, np.uint64), spread, -spread]).astype(kind)
    x, y = np.meshgrid(numbers, numbers)

    def each(function):
        exact = [
            function(int(p), int(q)) % 2**64 if q else 0
            for p, q in zip(x.flat, y.flat, strict=True)
        ]
        return tensor(np.array(exact, np.uint64).astype(kind).reshape(x.shape), dtype)

    m, operands = Maker(dtype), [tensor(x, dtype), tensor(y, dtype)]
    cases = [
        m.case("div", operands, each(lambda p, q: abs(p) // abs(q) * (-1 if p * q < 0 else 1))),
        m.case("remainder", operands, each(lambda p, q: p % q)),
    ]
    check(runner, cases, ["cpu-fallback=off"])


def test_every_f16_and_the_ties_between_them(runner):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)
    with np.errstate(all="ignore"):
        ties = (halves + np.roll(halves, -1)) / 2
        near = [np.nextafter(ties, np.float32(to)) for to in (-np.inf, np.inf)]
        ends = np.resize(np.float32([65519.996, 65520, 1e9, 3e38, 1e-30]), 2**16)
        x = np.stack([halves, ties, *near, ends]).reshape(-1, 256)
        expected = x.astype(np.float16)
    m = Maker("f16")
    binary = runner.compile(
        to_function([m.case("typecast", [tensor(x, "f32")], tensor(expected, "f16"))], False),
        ["cpu-fallback=off"],
    )
    (actual,) = runner.execute(binary, [x]).outputs
    np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(np.signbit(actual)[x == x], np.signbit(x)[x == x])


def test_the_largest_integer_is_no_limit(simulator):
    x = tensor([-5, 0, 7], "i64")
    case = Maker("i64").case("clamp_scalar", [x], tensor([0, 0, 7], "i64"), min=0.0, max=2.0**63)
    check(simulator, [case], ["cpu-fallback=off"])
