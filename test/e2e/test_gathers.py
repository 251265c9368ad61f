"""Reads and writes that are not of whole tiles: spans of rows, lines of images, scatters."""

import numpy as np
import pytest

from harness.graph import Graph

NCHW = {"batch_dim": 0, "channel_dim": 1, "height_dim": 2, "width_dim": 3}


def convolve(g, x, outputs, kernel, stride=1, dilation=1, padding=(1, 1, 1, 1), **layout):
    channels = x.shape[layout.get("channel_dim", 3)]
    weight = g.parameter(
        f"w{g.rng.integers(1 << 30)}", (outputs, channels, *kernel), "bf16", 0, 0.1
    )
    window = {"stride": [stride] * 2, "dilation": [dilation] * 2, "padding": list(padding)}
    return g.conv2d(x, weight, groups=1, **window, **layout)


@pytest.mark.parametrize("dtype", ["bf16", "f32"])
def test_shifted_rows(runner, dtype):
    g = Graph()
    x, y = g.input((3, 45, 48), dtype), g.input((3, 21, 48), dtype)
    runner.check(
        g.reshape(x, shape=[135, 48]),
        g.reshape(y, shape=[9, 7, 48]),
        g.index(x, dim=1, begin=3, end=44, step=1),
        g.concat(y, x, y, dim=1),
        g.pad(x, padding=[0, 0, 19, 2, 0, 0], value=1.5),
    )


def test_convolutions_by_lines(runner):
    """The batch times the result's width is a multiple of 32."""
    g = Graph()
    runner.check(
        convolve(g, g.input((4, 5, 8, 16), "bf16", 0, 1), 40, (3, 3)),
        convolve(g, g.input((2, 9, 31, 5), "bf16", 0, 1), 7, (5, 3), 2, padding=(2, 1, 0, 1)),
        convolve(g, g.input((1, 7, 32, 32), "bf16", 0, 1), 33, (2, 3), 1, 2, (0, 2, 3, 2)),
    )


def test_a_channels_first_stem(simulator):
    g = Graph()
    x = convolve(g, g.input((2, 3, 75, 96), "bf16", 0, 1), 32, (7, 7), 2, 1, [3] * 4, **NCHW)
    x = convolve(g, g.relu(x), 64, (3, 3), **NCHW)
    simulator.check(g.mean(x, dim_arg=[2, 3], keep_dim=False))


@pytest.mark.parametrize("order", [[0, 2, 3, 1], [0, 3, 1, 2], [3, 1, 2, 0], [2, 0, 3, 1]], ids=str)
def test_permutations_of_the_last_axis(simulator, order):
    g = Graph()
    simulator.check(g.permute(g.input((20, 35, 18, 70), "bf16"), permutation=order))


@pytest.mark.parametrize("fast_math", ["false", "true"])
def test_a_batch_norm_joins_its_convolution(runner, fast_math):
    g = Graph()
    x = convolve(g, g.input((1, 6, 7, 32), "bf16", 0, 1), 40, (1, 1), padding=[0] * 4)
    vectors = [g.parameter(name, [40], "bf16", 0.1, 0.4) for name in ("a", "b", "c", "d")]
    y = g.relu(g.batch_norm_inference(x, *vectors, dimension=3, epsilon=1e-5))
    runner.check(y, options=[f"fast-math={fast_math}"])


@pytest.mark.parametrize("dtype", ["bf16", "f32"])
def test_an_edge_filter_still_cancels_under_a_batch_norm(simulator, dtype):
    g = Graph()

    def parameter(data):
        value = g.given(data, dtype)
        value.tags.append("ttcore.argument_type = #ttcore.argument_type<parameter>")
        return value

    laplacian = parameter(np.broadcast_to([[1, 4, 1], [4, -20, 4], [1, 4, 1]], (2, 1, 3, 3)))
    window = {"stride": [1, 1], "dilation": [1, 1], "padding": [0] * 4}
    edges = g.conv2d(g.given(np.full((1, 9, 9, 1), 200), dtype), laplacian, groups=1, **window)
    vectors = [parameter([each] * 2) for each in (1, 0, 0, 500)]
    y = g.batch_norm_inference(edges, *vectors, dimension=3, epsilon=1e-5)
    assert not simulator.run(y).outputs[0].any()


@pytest.mark.parametrize("position", [-1, 0, 17, 44])
def test_a_computed_row_goes_straight_to_its_cache(runner, position):
    g = Graph()
    row = g.reshape(g.exp(g.input((5, 3 * 48), "bf16")), shape=[5, 3, 1, 48])
    cache = g.input((5, 3, 45, 48), "bf16")
    update = g.permute(row, permutation=[2, 1, 0, 3])
    runner.check(g.update_cache(cache, update, g.given([position], "i32"), batch_offset=0))


def test_a_product_scatters_its_heads(runner):
    g = Graph()
    y = g.matmul(g.input((2, 37, 64), "bf16", 0, 1), g.input((2, 64, 48), "bf16", 0, 1))
    heads = g.permute(g.reshape(y, shape=[2, 37, 3, 16]), permutation=[0, 2, 1, 3])
    assert runner.check(heads).stats["dispatches"] == 1


@pytest.mark.parametrize("batch", [1, 3, 8])
def test_windows_over_a_batch_that_stays_in_l1(runner, batch):
    """With 8 images, each core holds a run of the pages between the dispatches."""
    g = Graph()
    window = {"kernel": [3, 3], "stride": [2, 2], "dilation": [1, 1], "padding": [1] * 4}
    x = g.relu(convolve(g, g.input((batch, 23, 20, 16), "bf16", 0, 1), 48, (3, 3)))
    pooled = g.max_pool2d(g.neg(x), ceil_mode=False, **window)
    averaged = g.avg_pool2d(x, ceil_mode=False, count_include_pad=True, **window)
    runner.check(convolve(g, pooled, 40, (3, 3), 2), averaged)


@pytest.mark.parametrize("side", [2, 4, 16])
def test_patches_of_planes(runner, side):
    g = Graph()
    x = g.input((2, 3, 3 * side + 1, 5 * side + 1), "bf16", 0, 1)
    runner.check(convolve(g, x, 40, (side, side), side, padding=[0] * 4, **NCHW))


def test_a_residual_joins_a_batch_norm(runner):
    g = Graph()

    def branch(x, name):
        vectors = [g.parameter(name + each, [40], "bf16", 0.1, 0.4) for each in "abcd"]
        y = convolve(g, x, 40, (1, 1), padding=[0] * 4)
        return g.batch_norm_inference(y, *vectors, dimension=3, epsilon=1e-5)

    x = g.input((2, 6, 7, 32), "bf16", 0, 1)
    runner.check(g.relu(g.add(branch(x, "main"), branch(x, "shortcut"))))
