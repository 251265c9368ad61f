"""Work that spreads over the grid, or is far larger than L1."""

import numpy as np
import pytest

from harness.graph import Graph


@pytest.mark.parametrize("dtype", ["bf16", "f32"])
def test_matmul_over_the_whole_grid(runner, dtype):
    g = Graph()
    run = runner.check(g.matmul(g.input((256, 130), dtype), g.input((130, 256), dtype)))
    assert run.stats["cores_used"] == 64


def test_long_sum_of_products_loses_nothing(runner):
    g = Graph()
    a, b = (g.given(np.ones(shape), "bf16") for shape in ((32, 32768), (32768, 32)))
    np.testing.assert_array_equal(runner.run(g.matmul(a, b)).outputs[0], np.full((32, 32), 32768))


@pytest.mark.parametrize("depth", [1000, 2000])
def test_partial_sums_start_afresh_for_each_product(runner, depth):
    # On one core, the products of a batch take turns in the same partial sums.
    g = Graph()
    a, b = g.input((2, 64, depth), "bf16"), g.input((2, depth, 96), "bf16")
    with_epilogue = g.relu(g.matmul(a, g.input((2, depth, 32), "bf16")))
    runner.check(g.matmul(a, b), with_epilogue, options=["override-device-shape=1,1"])


def test_wide_matmul(simulator):
    g = Graph()
    simulator.check(g.matmul(g.input((96, 3072), "bf16"), g.input((3072, 16384), "bf16")))


def test_large_max(simulator):
    g = Graph()
    x = g.input((4096, 8192), "f32")
    simulator.check(*(g.max(x, dim_arg=axes, keep_dim=False) for axes in ([0], [1], [0, 1])))


def test_rows_larger_than_l1(simulator):
    g = Graph()
    x = g.input((2, 3, 400000), "f32")
    simulator.check(
        g.slice_static(x, begins=[1, 1, 3], ends=[2, 3, 399998], step=[1, 1, 1]),
        g.softmax(g.input((1, 400000), "f32"), dimension=1),
    )


def test_long_chain_of_shuffles(simulator):
    """Composed into one index function, these would never finish compiling."""
    g = Graph()
    x = g.input((1, 24, 4, 4), "bf16")
    for groups in [2, 3, 4] * 8:
        x = g.reshape(x, shape=[1, groups, 24 // groups, 4, 4])
        x = g.reshape(g.permute(x, permutation=[0, 2, 1, 3, 4]), shape=[1, 24, 4, 4])
    simulator.check(x)


def test_concatenation_of_many_is_a_tree(simulator):
    g = Graph()
    run = simulator.check(g.concat(*(g.input((1, 40), "bf16") for _ in range(64)), dim=0))
    assert run.stats["dispatches"] == 8 + 1
