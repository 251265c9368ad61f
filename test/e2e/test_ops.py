"""Every TTIR op against NumPy: on the CPU in every type, and on the device in its own types."""

import re

import pytest

from harness.cases import find_mistakes, to_function
from harness.tools import ROOT
from op_cases import FAMILIES, TYPES, cases_of, elementwise, network, windows

# These go past the device's 32 bits, or keep NaN in a bf16 result.
CPU_FAMILIES = {elementwise.casts, elementwise.not_a_number}
# These may leave the device in any type.
CPU_OPS = {
    *"acos asin asinh atan atan2 erfc signbit".split(),
    *"logical_left_shift logical_right_shift right_shift".split(),
    *"cumprod cumsum embedding_backward scatter sort topk topk_router_gpt window_scatter".split(),
}

# One ulp of a 16-bit float. The device's matrix unit truncates f32.
CPU_TOLERANCES = {"bf16": 2.0**-7, "f16": 2.0**-10, "f32": 1e-5, "f64": 1e-12}
DEVICE_TOLERANCES = {"bf16": 2.0**-6, "f32": 1e-4}
PRODUCT_TOLERANCES = {"bf16": 2.0**-6, "f32": 5e-3}
PRODUCT_FAMILIES = {network.products, network.attention, windows.convolutions}


def check(runner, cases, tolerances, options=(), with_destinations=False):
    binary = runner.compile(to_function(cases, with_destinations), options)
    run = runner.execute(binary, [x.data for case in cases for x in case.operands])
    mistakes = find_mistakes(cases, run.outputs, tolerances)
    assert not mistakes, "\n".join(mistakes)
    return run.stats


@pytest.mark.parametrize("dtype", TYPES)
def test_on_the_cpu(simulator, dtype):
    stats = check(simulator, cases_of(dtype), CPU_TOLERANCES, ["cpu-fallback=all"])
    assert stats["dispatches"] == 0


def test_with_destinations(simulator):
    check(simulator, cases_of("f32"), CPU_TOLERANCES, ["cpu-fallback=all"], with_destinations=True)


@pytest.mark.parametrize(
    ("family", "dtype"),
    [
        pytest.param(family, dtype, id=f"{family.__name__}-{dtype}")
        for family, dtypes in FAMILIES.items()
        for dtype in ("bf16", "f32", "i32")
        if dtype in dtypes and family not in CPU_FAMILIES
    ],
)
def test_on_the_device(runner, family, dtype):
    tolerances = PRODUCT_TOLERANCES if family in PRODUCT_FAMILIES else DEVICE_TOLERANCES
    stats = check(runner, cases_of(dtype, [family]), tolerances)
    if dtype != "i32":
        assert {name.removeprefix("ttir.") for name in stats["cpu_ops"]} <= CPU_OPS


def test_every_op_has_a_case():
    definitions = "".join(p.read_text() for p in (ROOT / "compiler/Dialect/TTIR").glob("*.td"))
    defined = set(re.findall(r'def TTIR_\w+Op\s*:\s*\w+<"(\w+)"', definitions))
    tested = {case.op for dtype in ("f32", "i32") for case in cases_of(dtype)}
    # Every op that moves data becomes a remap.
    assert defined - tested == {"remap"}
