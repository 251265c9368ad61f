"""Round trips of `to_layout` through explicit layouts keep every bit."""

import itertools

import numpy as np
import pytest

ROWS, COLS = 128, 192
# The grid, whether the layout is tiled, and the memory.
PATHS = {
    "tilize": [(1, 1, False, "l1"), (1, 1, True, "l1"), (1, 1, False, "l1")],
    "reblock_rows": [
        (1, 1, False, "l1"),
        (4, 2, False, "l1"),
        (8, 8, False, "l1"),
        (1, 3, False, "l1"),
    ],
    "reblock_tiles": [
        (2, 2, False, "l1"),
        (2, 2, True, "l1"),
        (4, 3, True, "l1"),
        (1, 6, False, "l1"),
    ],
    "through_dram": [
        (1, 1, False, "dram"),
        (2, 3, True, "l1"),
        (1, 1, True, "dram"),
        (2, 2, False, "dram"),
        (4, 1, False, "l1"),
    ],
}


def tensor(dtype, grid_rows, grid_cols, tiled, memory):
    rows, cols = ROWS // grid_rows, COLS // grid_cols
    shard = (
        f"{rows // 32}x{cols // 32}x!tt.tile<32x32, {dtype}>" if tiled else f"{rows}x{cols}x{dtype}"
    )
    return (
        f"tensor<{ROWS}x{COLS}x{dtype}, #tt.metal_layout<(d0, d1) -> (d0, d1), undef, "
        f"<{grid_rows}x{grid_cols}>, memref<{shard}, #tt.memory_space<{memory}>>>>"
    )


def round_trip(path, dtype):
    types = [tensor(dtype, *layout) for layout in path]
    lines = [f"func.func @main(%x0: {types[0]}) -> {types[-1]} {{"]
    for i, (source, target) in enumerate(itertools.pairwise(types)):
        lines += [
            f"  %e{i} = tensor.empty() : {target}",
            f'  %x{i + 1} = "ttir.to_layout"(%x{i}, %e{i}) : ({source}, {target}) -> {target}',
        ]
    return "\n".join([*lines, f"  return %x{len(path) - 1} : {types[-1]}", "}"])


@pytest.mark.parametrize("dtype", ["bf16", "f32"])
@pytest.mark.parametrize("path", PATHS)
def test_round_trip(runner, path, dtype):
    bits = np.random.default_rng(0).integers(0, 2**32, (ROWS, COLS), np.uint32)
    bits[0, 0] = 0x80000000
    bits &= np.uint32(0xFFFF0000 if dtype == "bf16" else 0xFFFFFFFF)
    bits[np.isnan(bits.view(np.float32))] |= np.uint32(0x00400000)
    run = runner.execute(runner.compile(round_trip(PATHS[path], dtype)), [bits.view(np.float32)])
    assert run.stats["dispatches"] > 0
    np.testing.assert_array_equal(run.outputs[0].view(np.uint32), bits)
