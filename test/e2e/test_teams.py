"""Work that several cores share, and then combine."""

import numpy as np
import pytest

from harness.graph import Graph, to_mlir
from harness.runner import inputs_of
from metalium.kernels import kernels_of


@pytest.mark.parametrize("dtype", ["bf16", "f32"])
@pytest.mark.parametrize("shape", [(1, 2500), (35, 1000)], ids=str)
def test_long_rows_are_shared_out(runner, shape, dtype):
    g = Graph()
    x, weight = g.input(shape, dtype, 0.5, 2), g.input(shape[1:], dtype)
    results = (
        g.sum(x, dim_arg=[1], keep_dim=False),
        g.argmax(x, dim_arg=[1], keep_dim=False),
        g.softmax(x, dimension=1),
        g.rms_norm(x, weight, normalized_shape=shape[1:], epsilon=1e-5),
    )
    assert runner.check(*results).stats["cores_used"] >= 8


def test_any_axes_and_types(simulator):
    g = Graph()
    results = []
    for shape, axes in [
        ((2100, 3), [0]),
        ((130, 700), [0, 1]),
        ((67, 5, 33), [0]),
        ((9, 2, 40, 300), [0, 3]),
    ]:
        for dtype in "f32", "i32":
            x = g.input(shape, dtype, 1, 1000)
            results += [f(x, dim_arg=axes, keep_dim=True) for f in (g.sum, g.max, g.min)]
    simulator.check(*results)


def test_the_first_of_equal_maxima_wins(simulator):
    g = Graph()
    x = np.zeros((2, 50000))
    x[0, [777, 30000, 49999]], x[1, 49999] = 1, 1
    run = simulator.run(g.argmax(g.given(x, "bf16"), dim_arg=[1], keep_dim=False))
    assert run.outputs[0].tolist() == [777, 49999]
    assert run.stats["cores_used"] > 32


@pytest.mark.parametrize("is_parameter", [False, True])
def test_a_product_finds_every_nan(runner, is_parameter):
    """The cores share the search for them, and an initializer searches a parameter."""
    g = Graph()
    m, k, n = 250, 1000, 270
    x = g.input((m, k), "bf16")
    w = g.parameter("w", (k, n), "bf16", -1, 1) if is_parameter else g.input((k, n), "bf16")
    y = g.matmul(x, w)
    small = ["override-device-shape=2,2"]
    binary = runner.compile(to_mlir(y), small)
    lhs, rhs = inputs_of(y)
    rows, columns = np.arange(5, m, 31), np.arange(2, n, 33)
    lhs[rows, rows * 3], rhs[k - 1 - columns, columns] = np.nan, -np.inf
    spoilt = np.zeros((m, n), bool)
    spoilt[rows], spoilt[:, columns] = True, True
    (got,) = runner.execute(binary, [lhs, rhs]).outputs
    np.testing.assert_array_equal(~np.isfinite(got), spoilt)


@pytest.mark.parametrize(
    ("rows", "depth", "width"), [(1, 1500, 100), (5, 1000, 570), (32, 2000, 33)]
)
def test_a_narrow_product_is_split_along_k(runner, rows, depth, width):
    g = Graph()
    x, weights = g.input((rows, depth), "bf16", 0, 1), g.input((width, depth), "bf16", 0, 0.01)
    y = g.add(g.matmul(x, weights, transpose_b=True), g.input((rows, width), "bf16", 0, 1))
    run = runner.check(y)
    assert run.stats["cores_used"] > -(-width // 32)
    lhs, rhs, bias = inputs_of(y)
    lhs[0, -1], rhs[7, depth // 2] = np.nan, np.inf
    spoilt = np.zeros(y.shape, bool)
    spoilt[0], spoilt[:, 7] = True, True
    (got,) = runner.execute(run.binary, [lhs, rhs, bias]).outputs
    np.testing.assert_array_equal(~np.isfinite(got), spoilt)


@pytest.mark.parametrize("rows", [1, 20])
def test_long_weights_are_read_on_both_nocs(runner, rows):
    g = Graph()
    y = g.matmul(g.input((rows, 500), "bf16", 0, 1), g.input((500, 4500), "bf16", 0, 1))
    binary = runner.check(y).binary
    assert sum(kernel.noc is not None for kernel in kernels_of(binary)) == 4
