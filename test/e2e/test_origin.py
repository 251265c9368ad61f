"""tt-mlir's early IR and kernels, word for word. They lie beside the checkout."""

import re

import numpy as np
import pytest

from harness.tools import SHARED

ORIGIN = SHARED / "origin"

pytestmark = pytest.mark.usefixtures("shared")

PRELUDE = """
#l1_ = #tt.memory_space<l1>
#layout1 = #tt.metal_layout<(d0, d1) -> (d0, d1), undef, <1x1>,
                            memref<2x4x!tt.tile<32x32, f32>, #l1_>>
!host = tensor<64x128xf32>
!device = tensor<64x128xf32, #layout1>
"""


def find(name, pattern):
    return re.findall(pattern, (ORIGIN / name).read_text(), re.S)


def wrap(dispatch):
    """A program that puts each operand where the dispatch's circular buffers expect it."""
    result, operands = re.match(r'(%\d+) = "ttmetal.dispatch"\((.*?)\)', dispatch).groups()
    *inputs, output = operands.split(", ")
    addresses = dict.fromkeys(re.findall(r"cb_\w+, (\d+),", dispatch))
    lines = [
        f'{name} = "ttmetal.alloc"() <{{address = {address}, size = 32768, memory_space = #l1_}}>'
        " : () -> !device"
        for name, address in zip([*(f"%b{x[1:]}" for x in inputs), output], addresses, strict=True)
    ]
    lines += [
        f'{x} = "ttmetal.host_write"(%a{x[1:]}, %b{x[1:]}) : (!host, !device) -> !device'
        for x in inputs
    ]
    lines += [dispatch, f'%y = "ttmetal.host_read"({result}) : (!device) -> !host']
    arguments = ", ".join(f"%a{x[1:]}: !host" for x in inputs)
    body = "\n".join(lines)
    return f"{PRELUDE}func.func @main({arguments}) -> !host {{\n{body}\nreturn %y : !host\n}}"


def dispatches():
    return find("exp-lowering.txt", r'%\d+ = "ttmetal.dispatch".*?-> tensor<64x128xf32, #layout1>')


def data(seed):
    """Eighths, which every format holds exactly."""
    return (np.random.default_rng(seed).integers(-8, 9, (64, 128)) / 8).astype(np.float32)


def test_dispatches_run(simulator):
    exp, add = (simulator.compile(wrap(dispatch)) for dispatch in dispatches())
    x, y = data(0), data(1)
    # The vendor's exp is this coarse.
    np.testing.assert_allclose(simulator.execute(exp, [x]).outputs[0], np.exp(x), rtol=0.04)
    np.testing.assert_array_equal(simulator.execute(add, [x, y]).outputs[0], x + y)


def test_kernel_text_runs(simulator, tmp_path):
    (body,) = find("exp-lowering.txt", r"void kernel_main\(\) \{.*?\n\}")
    headers = ["tile_move_copy", "eltwise_unary/eltwise_unary", "eltwise_unary/exp"]
    kernel = tmp_path / "exp.cpp"
    kernel.write_text(
        "".join(f'#include "compute_kernel_api/{name}.h"\n' for name in headers)
        + f"namespace NAMESPACE {{\n{body}\nvoid MAIN {{ kernel_main(); }}\n}}\n"
    )
    external = f'ttkernel.external "{kernel}"\n"ttkernel.return"'
    dispatch = re.sub(r'%c4_i32 = .*"ttkernel.return"', external, dispatches()[0], flags=re.S)
    x = data(0)
    run = simulator.execute(simulator.compile(wrap(dispatch)), [x])
    np.testing.assert_allclose(run.outputs[0], np.exp(x), rtol=0.04)


def test_ttir_runs(simulator):
    (function,) = find("exp-lowering.txt", r"func.func @exp.*?\n\}")
    binary = simulator.compile("#any_device = #tt.operand_constraint<dram|l1|tile>\n" + function)
    x = data(0)
    np.testing.assert_allclose(simulator.execute(binary, [x]).outputs[0], np.exp(x), rtol=1e-6)
