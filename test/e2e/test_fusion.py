"""What fusion saves, and that its results stay right."""

import numpy as np
import pytest

from harness.graph import Graph, ops_of
from harness.models import transformer_block
from harness.runner import inputs_of


def test_eight_elementwise_ops_are_one_dispatch(runner):
    g = Graph()
    a, b, c = (g.input((70, 100), "bf16") for _ in range(3))
    y = g.relu(g.subtract(g.tanh(g.multiply(g.exp(g.add(a, b)), g.sigmoid(c))), g.neg(a)))
    assert len(ops_of(y)) == 8
    assert runner.check(y).stats["dispatches"] == 1
    assert runner.check(y, options=["enable-fusion=false"]).stats["dispatches"] == 8


def test_bias_and_activation_join_their_matmul(runner):
    g = Graph()
    weights = g.transpose(g.input((100, 70), "bf16", -0.2, 0.2), dim0=0, dim1=1)
    y = g.gelu(g.add(g.matmul(g.input((40, 70), "bf16"), weights), g.input([100], "bf16")))
    assert runner.check(y).stats["dispatches"] == 1


def test_products_of_one_row_share_dispatches(runner):
    g = Graph()
    x = g.input((3, 96), "bf16", 0, 1)

    def project(width):
        return g.matmul(x, g.input((width, 96), "bf16", 0, 0.1), transpose_b=True)

    gated = g.multiply(g.silu(project(100)), project(100))
    assert runner.check(gated).stats["dispatches"] == 1
    runner.check(project(64), project(32), project(32))


def test_a_transformer_needs_half_as_many_dispatches_as_ops(simulator):
    results = transformer_block(Graph())
    assert simulator.check(*results).stats["dispatches"] <= len(ops_of(*results)) / 2


@pytest.mark.parametrize("kind", ["rms_norm", "layer_norm"])
@pytest.mark.parametrize(("rows", "depth", "width"), [(1, 576, 900), (3, 70, 33), (30, 500, 5000)])
def test_a_norm_of_few_rows_joins_the_products_after_it(runner, kind, rows, depth, width):
    g = Graph()
    x, scale, bias = g.input((rows, depth), "bf16"), *(g.input([depth], "bf16", 1, 2) for _ in "ab")
    normed = getattr(g, kind)(x, scale, bias, normalized_shape=[depth], epsilon=1e-5)

    def project():
        return g.matmul(normed, g.input((width, depth), "bf16", 0, 1 / depth), transpose_b=True)

    y = g.multiply(project(), project())
    run = runner.check(y)
    assert run.stats["dispatches"] == 1
    inputs = inputs_of(y)
    inputs[0][-1, -1] = np.nan
    (got,) = runner.execute(run.binary, inputs).outputs
    assert np.isnan(got[-1]).all() and np.isfinite(got[:-1]).all()
