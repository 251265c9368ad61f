"""What fusion saves, and that its results stay right."""

from harness.graph import Graph, ops_of
from harness.models import transformer_block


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
