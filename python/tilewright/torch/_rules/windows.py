"""Convolutions and pools."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch

from .._ttir import Lookup, Piece, Unsupported, Value, dense_array, dims, with_length
from .table import Out, Results, add_rules, aten, rule

Ints = Sequence[int]


def per_axis(values: Ints, rank: int) -> list[int]:
    return list(values) * (rank if len(values) == 1 else 1)


_SPATIAL_AXES = {1: ["length"], 2: ["height", "width"], 3: ["depth", "height", "width"]}


@rule("convolution")
def _convolution(
    out: Out,
    x: Value,
    weight: Value,
    bias: Value | None,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    transposed: bool,
    output_padding: Ints,
    groups: int,
) -> Value:
    rank = x.rank - 2
    stride, padding, dilation, output_padding = (
        per_axis(each, rank) for each in (stride, padding, dilation, output_padding)
    )
    biases = [bias] if bias else []
    if not transposed or rank == 2:
        axes = ["batch", "channel", *_SPATIAL_AXES[rank]]
        return x.move(
            "conv_transpose2d" if transposed else f"conv{rank}d",
            out.shape,
            weight,
            *biases,
            stride=stride,
            padding=padding,
            dilation=dilation,
            groups=groups,
            **({"output_padding": output_padding} if transposed else {}),
            **{f"{name}_dim": axis for axis, name in enumerate(axes)},
        )
    # It is a plain convolution of the spread-out input with the flipped weight.
    inputs, outputs, *taps = weight.shape
    weight = weight.reshape([groups, inputs // groups, outputs, *taps])
    weight = weight.permute([0, 2, 1, *range(3, weight.rank)])
    widths = []
    for size, gap, crop, more in zip(taps, dilation, padding, output_padding, strict=True):
        widths += [gap * (size - 1) - crop, gap * (size - 1) - crop + more]
    layout: dict[str, object] = {"kernel_output_feature": 0, "kernel_input_feature": 1}
    layout |= {"input_batch": 0, "input_feature": 1, "output_batch": 0, "output_feature": 1}
    for role in "input", "kernel", "output":
        layout[f"{role}_spatial_dimensions"] = list(range(2, x.rank))
    return x.move(
        "convolution",
        out.shape,
        weight.reshape([groups * outputs, inputs // groups, *taps]),
        *biases,
        window_strides=[1] * rank,
        padding=widths,
        input_dilation=stride,
        weight_dilation=dilation,
        window_reversal=dense_array("i1", ["true"] * rank),
        convolution_layout=layout,
        feature_group_count=groups,
        batch_group_count=1,
    )


def _pool2d(
    name: str, out: Out, x: Value, dtypes: Sequence[torch.dtype], **attributes: object
) -> list[Value]:
    """TTIR's pools take a batch, with the channels last."""
    images = x.reshape([math.prod(x.shape[:-3]), *x.shape[-3:]]).permute([0, 2, 3, 1])
    shape = [images.shape[0], *out.shape[-2:], images.shape[3]]
    types = [(shape, dtype) for dtype in dtypes]
    results = out.graph.emit_several(name, [images], types, **attributes)
    return [result.permute([0, 3, 1, 2]) for result in results]


@rule("max_pool2d_with_indices")
def _max_pool2d(
    out: Out, x: Value, kernel: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil_mode: bool
) -> Results:
    window = {
        "kernel": kernel,
        "stride": stride or kernel,
        "padding": padding,
        "dilation": dilation,
    }
    (values,) = _pool2d("max_pool2d", out, x, [x.dtype], ceil_mode=ceil_mode, **window)
    both = [x.dtype, torch.int32]
    return values, _pool2d("max_pool2d_with_indices", out, x, both, ceil_mode=ceil_mode, **window)[
        1
    ]


class _Span(NamedTuple):
    """The positions along one axis that an average takes, and what it divides their sum by."""

    positions: range
    divisor: int


def _taps(x: Value, axis: int, positions: torch.Tensor) -> Value:
    """Stacks along a new first axis what each row of `positions` picks along `axis`."""
    _, *read = dims(x.rank + 1)
    lookup = Lookup(x.graph.table(positions.int()), ["d0", read[axis]], x.shape[axis])
    read[axis] = "s0"
    width, length = positions.shape
    return x.graph.remap([width, *with_length(x.shape, axis, length)], [Piece(x, read)], [lookup])


def _weigh(x: Value, axis: int, terms: Sequence[Sequence[tuple[int, float]]]) -> Value:
    """Each element along `axis` becomes a sum of those at some positions, each by a weight."""
    width = max(map(len, terms))
    table = [[*each, *[(0, 0)] * (width - len(each))] for each in terms]
    positions, shares = torch.tensor(table, dtype=torch.float64).permute(2, 1, 0)
    taps = _taps(x, axis, positions)
    weights = x.graph.table(shares.to(x.dtype))
    weights = weights.reshape([width, *with_length([1] * x.rank, axis, len(terms))])
    # What only fills up a shorter list must not spread a NaN.
    return (
        weights.test("ne", 0).choose(taps * weights, 0).reduce("sum", [0]).reshape(taps.shape[1:])
    )


def _average(x: Value, spans: Sequence[Sequence[_Span]], gradient: Value | None = None) -> Value:
    """Averages over the last axes, one at a time; or spreads a gradient back over them."""
    y = (gradient or x).widened()
    for axis, own in enumerate(spans, x.rank - len(spans)):
        terms: list[list[tuple[int, float]]] = [
            [] for _ in range(x.shape[axis] if gradient else len(own))
        ]
        for output, (positions, divisor) in enumerate(own):
            for position in positions:
                to, source = (position, output) if gradient else (output, position)
                terms[to].append((source, 1 / divisor))
        y = _weigh(y, axis, terms)
    return y


def _adaptive_spans(inputs: Ints, outputs: Ints) -> list[list[_Span]]:
    def windows(length: int, count: int) -> Iterable[range]:
        return (range(i * length // count, -(-(i + 1) * length // count)) for i in range(count))

    return [
        [_Span(each, len(each)) for each in windows(*pair)]
        for pair in zip(inputs, outputs, strict=True)
    ]


def _adaptive_pool(rank: int, out: Out, x: Value, _: Ints) -> Value:
    inputs, outputs = x.shape[-rank:], out.shape[-rank:]
    if math.prod(outputs) == 1:
        return x.reduce("mean", range(x.rank - rank, x.rank))
    return _average(x, _adaptive_spans(inputs, outputs))


def _adaptive_pool_backward(rank: int, out: Out, gradient: Value, x: Value) -> Value:
    return _average(x, _adaptive_spans(x.shape[-rank:], gradient.shape[-rank:]), gradient)


def _adaptive_max_pool(rank: int, out: Out, x: Value, _: Ints) -> Results:
    spatial = x.shape[-rank:]
    places = out.graph.iota(math.prod(spatial)).reshape(spatial).broadcast(x.shape)
    # From the last axis, so that of equal elements the first in memory wins.
    for axis, spans in reversed(
        list(enumerate(_adaptive_spans(spatial, out.shape[-rank:]), x.rank - rank))
    ):
        width = max(len(span.positions) for span in spans)
        # A shorter window repeats its last position.
        table = torch.tensor(
            [[min(own.start + i, own.stop - 1) for own, _ in spans] for i in range(width)]
        )
        taps, places = _taps(x, axis, table), _taps(places, axis, table)
        best = taps.reduce("argmax", [0], torch.int32)
        x, places = (
            each.move("gather", best.shape, best, dim=0).reshape(best.shape[1:])
            for each in (taps, places)
        )
    return x, places


def _smooth_resize(
    op: Any, out: Out, x: Value, size: Ints, aligns: bool, *scales: float | None
) -> Value:
    """PyTorch tells its weights, by resizing an identity matrix."""
    if not x.is_float:
        raise Unsupported("PyTorch resizes integers in fixed point")
    x = x.widened()
    for axis, length, scale in zip((2, 3), size, scales, strict=True):
        identity = torch.eye(x.shape[axis], dtype=x.dtype)[None, :, None, :]
        rows = op(identity, [1, length], aligns, None, scale)[0, :, 0].T.tolist()
        x = _weigh(
            x, axis, [[(i, weight) for i, weight in enumerate(row) if weight] for row in rows]
        )
    return x


def _average_pool(
    rank: int,
    out: Out,
    gradient: Value | None,
    x: Value,
    kernel: Ints,
    stride: Ints,
    padding: Ints,
    ceil_mode: bool,
    counts_padding: bool,
    divisor: int | None,
) -> Value:
    kernel, stride, padding = (per_axis(each, rank) for each in (kernel, stride or kernel, padding))
    if rank == 2 and x.is_float and gradient is None and divisor is None:
        window = {"kernel": kernel, "stride": stride, "padding": padding, "dilation": [1, 1]}
        return _pool2d(
            "avg_pool2d",
            out,
            x,
            [x.dtype],
            ceil_mode=ceil_mode,
            count_include_pad=counts_padding,
            **window,
        )[0]
    spans: list[list[_Span]] = []
    axes = x.shape[-rank:], (gradient or out).shape[-rank:], kernel, stride, padding
    for length, count, size, step, pad in zip(*axes, strict=True):
        spans.append([])
        for begin in range(-pad, count * step - pad, step):
            inside = range(max(begin, 0), min(begin + size, length))
            counted = min(size, length + pad - begin) if counts_padding else len(inside)
            spans[-1].append(_Span(inside, counted))
    if x.is_float and divisor is None:
        return _average(x, spans, gradient)
    # Integers, and a divisor that is given, divide once, after all the axes.
    total = _average(x, [[span._replace(divisor=1) for span in own] for own in spans], gradient)
    if divisor is not None:
        return total / divisor
    counts = torch.ones((), dtype=torch.int32)
    for own in spans:
        counts = counts[..., None] * torch.tensor([span.divisor for span in own], dtype=torch.int32)
    return total / out.graph.table(counts).to(total.dtype)


add_rules(
    {
        "_adaptive_avg_pool2d": partial(_adaptive_pool, 2),
        "_adaptive_avg_pool2d_backward": partial(_adaptive_pool_backward, 2),
        "_adaptive_avg_pool3d": partial(_adaptive_pool, 3),
        "_adaptive_avg_pool3d_backward": partial(_adaptive_pool_backward, 3),
        "_upsample_bicubic2d_aa": partial(_smooth_resize, aten._upsample_bicubic2d_aa),
        "_upsample_bilinear2d_aa": partial(_smooth_resize, aten._upsample_bilinear2d_aa),
        "adaptive_max_pool2d": partial(_adaptive_max_pool, 2),
        "adaptive_max_pool3d": partial(_adaptive_max_pool, 3),
        "avg_pool2d": lambda out, *rest: _average_pool(2, out, None, *rest),
        "avg_pool2d_backward": partial(_average_pool, 2),
        "avg_pool3d": lambda out, *rest: _average_pool(3, out, None, *rest),
        "avg_pool3d_backward": partial(_average_pool, 3),
    }
)
