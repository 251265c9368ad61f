"""How parameters are stored on the device."""

import numpy as np
import pytest

from harness.graph import Graph, to_mlir
from harness.runner import inputs_of


def relative_error(runner, y, option):
    binary = runner.compile(to_mlir(y), [f"weight-dtype={option}"])
    x, w = inputs_of(y)
    exact = x.astype(np.float64) @ w
    output = runner.execute(binary, [x, w]).outputs[0]
    return np.linalg.norm(output - exact) / np.linalg.norm(exact)


@pytest.mark.parametrize(
    ("option", "tag", "compressed"),
    [
        ("keep", "bfp_bf8", False),
        ("tagged", None, False),
        ("tagged", "bfp_bf8", True),
        ("tagged", "bf16", False),
        ("bfp8", None, True),
        ("bfp8", "bf16", False),
    ],
)
def test_block_floats_are_used_only_when_asked_for(runner, option, tag, compressed):
    g = Graph()
    x = g.input((32, 256), "bf16")
    w = g.given(g.rng.standard_normal((256, 64)), "bf16")
    w.tags.append("ttcore.argument_type = #ttcore.argument_type<parameter>")
    w.tags += [f'ttcore.weight_dtype = "{tag}"'] if tag else []
    error = relative_error(runner, g.matmul(x, w), option)
    # Rounding to bf16 costs under 2^-8. Seven bits under a shared exponent cost under 2^-6.
    assert (2**-8 < error < 2**-6) if compressed else (error < 2**-8)


def test_four_bits(simulator):
    """Metalium 0.59 sets the unpacker up for these in a way that ttsim refuses."""
    g = Graph()
    # Sevenths of a block's greatest, which three bits and a sign hold exactly.
    weights = g.rng.integers(-7, 8, (64, 64))
    weights[:, ::16] = 7
    x, w = g.given(np.eye(64), "bf16"), g.given(weights + 0.25, "bf16")
    w.tags.append("ttcore.argument_type = #ttcore.argument_type<parameter>")
    run = simulator.run(g.matmul(x, w), options=["weight-dtype=bfp4"])
    np.testing.assert_array_equal(run.outputs[0], weights)


def test_tied_weights_are_compressed_for_the_product_alone(runner):
    g = Graph()
    table = g.parameter("table", (96, 64), "bf16", -1, 1)
    rows = g.embedding(g.given(np.arange(96)[None], "i32"), table)
    columns = g.matmul(g.given(np.eye(64), "bf16"), table, transpose_b=True)
    plain, packed = runner.run(rows, columns, options=["weight-dtype=bfp8"]).outputs
    exact = table.estimate.exact
    np.testing.assert_array_equal(plain[0], exact)
    assert 0 < np.abs(packed.T - exact).max() <= 2**-7


def test_a_flattened_argument_can_be_returned(runner):
    g = Graph()
    w = g.input((40, 70, 1, 1), "bf16")
    runner.check(g.reshape(w, shape=[40, 70]), g.permute(w, permutation=[2, 3, 1, 0]))
