"""The references here visit every position, where the compiler uses index arithmetic."""

import itertools

import numpy as np

from harness.cases import Raw, tensor


def _taps(lengths, outputs, kernel, stride, dilation, low):
    """Yields the output position, the tap and the input position, where that is in the input."""
    for output, tap in itertools.product(np.ndindex(*outputs), np.ndindex(*kernel)):
        place = tuple(np.multiply(output, stride) + np.multiply(tap, dilation) - low)
        if all(0 <= p < length for p, length in zip(place, lengths, strict=True)):
            yield output, tap, place


def _mix(pixels, filters, groups):
    """Each group of the pixels' channels, times its own matrix of one tap."""
    return np.hstack([x @ w for x, w in zip(np.split(pixels, groups, 1), filters, strict=True)])


def convolve(x, weight, outputs, stride=1, dilation=1, low=0, groups=1):
    y = np.zeros((len(x), *outputs, len(weight)), x.dtype)
    for output, tap, place in _taps(
        x.shape[1:-1], outputs, weight.shape[2:], stride, dilation, low
    ):
        filters = np.split(weight[(..., *tap)].T, groups, 1)
        y[(slice(None), *output)] += _mix(x[(slice(None), *place)], filters, groups)
    return y


def convolutions(m):
    x, bias = m.positive(2, 7, 8, 4), m.positive(1, 1, 1, 6)
    yield m.apply(
        "conv2d",
        lambda x, w, b: convolve(x, w, (4, 7), (2, 1), (1, 2), (1, 0), groups=2) + b,
        *(x, m.positive(6, 2, 3, 2), bias),
        stride=[2, 1],
        dilation=[1, 2],
        padding=[1, 0, 2, 1],
        groups=2,
    )
    yield m.apply(
        "conv2d",
        lambda x, w: np.moveaxis(convolve(np.moveaxis(x, 1, 3), w, (8, 4), low=1, groups=7), 3, 1),
        *(x, m.positive(14, 1, 3, 3)),
        **{"stride": 1, "dilation": 1, "padding": 1, "groups": 7},
        **{"channel_dim": 1, "height_dim": 2, "width_dim": 3},
    )
    sides = {"padding_top": 0, "padding_left": 1, "padding_bottom": 0, "padding_right": 0}
    steps = {"stride_height": 1, "stride_width": 2, "dilation_height": 1, "dilation_width": 1}
    yield m.apply(
        "conv2d",
        lambda x, w, b: convolve(x, w, (6, 4), (1, 2), low=(0, 1)) + b,
        *(x, m.positive(6, 4, 2, 3), bias),
        **{**sides, **steps, "groups": 1},
    )
    yield m.apply(
        "conv1d",
        lambda x, w: convolve(x, w, (5,), 2, low=2),
        *(m.positive(2, 9, 3), m.positive(5, 3, 3)),
        **{"stride": 2, "dilation": 1, "padding": [2, 0], "groups": 1},
    )

    volume, cube = m.positive(7, 4, 5, 6, 4), m.positive(6, 2, 2, 3, 2)
    steps = {"stride": [1, 2, 2], "padding": [1, 1, 0], "groups": 2}
    yield m.apply(
        "conv3d",
        lambda x, w, b: convolve(x, w, (5, 3, 3), (1, 2, 2), low=(1, 1, 0), groups=2) + b,
        *(volume, cube, m.positive(1, 1, 1, 1, 6)),
        **steps,
    )

    def replicated(x, weight):
        x = np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0), (0, 0)], "edge")
        return convolve(x, weight, (5, 3, 3), (1, 2, 2), groups=2)

    yield m.apply("conv3d", replicated, volume, cube, **steps, padding_mode="replicate")

    def transposed(x, weight):
        y = np.zeros((len(x), 14, 22, 6), x.dtype)
        for source, tap, place in _taps((14, 22), (7, 8), (3, 2), (2, 3), (1, 2), 1):
            filters = np.split(weight[(..., *tap)], 2)
            y[(slice(None), *place)] += _mix(x[(slice(None), *source)], filters, 2)
        return y

    yield m.apply(
        "conv_transpose2d",
        transposed,
        *(x, m.positive(4, 3, 3, 2)),
        **{"stride": [2, 3], "dilation": [1, 2], "padding": 1, "groups": 2},
        output_padding=[1, 0],
    )

    def general(x, weight):
        spread = np.zeros((len(x), 13, 8, 4), x.dtype)
        spread[:, ::2] = x
        filters = weight.transpose(3, 2, 0, 1)[:, :, :, ::-1]
        return np.moveaxis(convolve(spread, filters, (12, 4), (1, 2), low=(0, 1)), 3, 1)

    layout = """#ttir<convolution_layout
        input_batch = 0, input_feature = 3, input_spatial_dimensions = 1x2,
        kernel_output_feature = 3, kernel_input_feature = 2, kernel_spatial_dimensions = 0x1,
        output_batch = 0, output_feature = 1, output_spatial_dimensions = 2x3>"""
    yield m.apply(
        "convolution",
        general,
        *(x, m.positive(2, 3, 4, 5)),
        convolution_layout=Raw(layout),
        window_strides=[1, 2],
        padding=[0, 0, 1, 0],
        input_dilation=[2, 1],
        weight_dilation=[1, 1],
        window_reversal=Raw("array<i1: false, true>"),
        feature_group_count=1,
        batch_group_count=1,
    )


def _pool(function, x, outputs, kernel, stride, dilation=1, low=0):
    """`function` gets the stack of what a window covers, and the places that it came from."""
    seen = {}
    for output, _, place in _taps(x.shape[1:3], outputs, kernel, stride, dilation, low):
        seen.setdefault(output, []).append(place)
    pixels = [function(np.stack([x[:, h, w] for h, w in p]), np.array(p)) for p in seen.values()]
    return np.stack(pixels, 1).reshape(len(x), *outputs, -1)


def pools(m):
    x, positive = m.random(2, 8, 9, 5, low=-3, high=1), m.positive(2, 8, 9, 5)
    window = {"kernel": [3, 2], "stride": [2, 3], "dilation": [1, 2], "padding": [1, 0]}

    def pool(function, x, outputs=(4, 3)):
        return _pool(function, x, outputs, (3, 2), (2, 3), (1, 2), (1, 0))

    def largest(values, _):
        return values.max(0)

    def with_indices(x):
        places = pool(lambda values, places: (places @ (9, 1))[values.argmax(0)], x)
        return pool(largest, x), tensor(places, "i32")

    yield m.move("max_pool2d", lambda x: pool(largest, x), x, ceil_mode=False, **window)
    yield m.move("max_pool2d", lambda x: pool(largest, x, (5, 3)), x, ceil_mode=True, **window)
    # A window that hangs over may be longer than the whole input.
    tall = {"kernel": [9, 1], "stride": [2, 1], "dilation": 1, "padding": 0, "ceil_mode": True}
    yield m.move("max_pool2d", lambda x: x.max(1, keepdims=True), x, **tall)
    yield m.move("max_pool2d_with_indices", with_indices, x, ceil_mode=False, **window)
    yield m.apply("avg_pool2d", lambda x: pool(lambda v, _: v.sum(0) / 6, x), positive, **window)
    yield m.apply(
        "avg_pool2d",
        lambda x: pool(lambda v, _: v.mean(0), x, (5, 3)),
        positive,
        **{**window, "ceil_mode": True, "count_include_pad": False},
    )
    yield m.apply("global_avg_pool2d", lambda x: x.mean((1, 2), keepdims=True), positive)
    for method, function in {
        "Max": largest,
        "Sum": lambda v, _: v.sum(0),
        "Average": lambda v, _: v.sum(0) / 6,
    }.items():
        yield m.apply(
            "pooling",
            lambda *xs, f=function: tuple(pool(f, x) for x in xs),
            *(positive, m.positive(2, 8, 9, 5)),
            pooling_method=Raw(f"#ttir<pooling_method {method}>"),
            window_dimensions=[1, 3, 2, 1],
            window_strides=[1, 2, 3, 1],
            base_dilations=[1] * 4,
            window_dilations=[1, 1, 2, 1],
            padding=[0, 0, 1, 1, 0, 0, 0, 0],
        )

    def stretch(line, factor):
        centres = (np.arange(len(line) * factor) + 0.5) / factor - 0.5
        share, below = np.modf(centres.clip(0, len(line) - 1))
        pair = line.take(np.add.outer([0, 1], below.astype(int)), mode="clip")
        return pair[0] * (1 - share) + pair[1] * share

    yield m.apply(
        "upsample2d",
        lambda x: np.apply_along_axis(stretch, 2, np.apply_along_axis(stretch, 1, x, 3), 3),
        positive,
        scale_factor=3,
        mode="bilinear",
    )
