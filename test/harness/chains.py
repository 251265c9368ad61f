"""Seeded random chains of ops.

Chains find what single ops cannot: padding that one op dirties, and whatever fusion merges.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from .estimate import is_float
from .graph import Graph, Value

T = TypeVar("T")
# A step extends a chain, or returns None where it does not apply.
Step = Callable[[Graph, Value], Value | None]

LENGTHS = (1, 31, 32, 33, 700)
SMALL_LENGTHS = (1, 2, 3)
MAX_TILES = 100
MAX_MAGNITUDE = 1e4


def _pick(g: Graph, choices: Sequence[T]) -> T:
    return choices[int(g.rng.integers(len(choices)))]


def _between(g: Graph, low: int, high: int) -> int:
    return int(g.rng.integers(low, high + 1))


def _coin(g: Graph) -> bool:
    return bool(g.rng.integers(2))


def _axis(g: Graph, x: Value) -> int:
    return int(g.rng.integers(len(x.shape)))


def _axes(g: Graph, x: Value) -> list[int]:
    return sorted({_axis(g, x) for _ in range(_pick(g, (1, 1, 2, 4)))})


def _tiles(shape: Sequence[int]) -> int:
    return math.prod(shape[:-2]) * math.prod(-(-size // 32) for size in shape[-2:])


def _replaced(shape: Sequence[T], axis: int, size: T) -> list[T]:
    return [*shape[:axis], size, *shape[axis + 1 :]]


def random_shape(g: Graph, rank: int) -> list[int]:
    while True:
        shape = [_pick(g, LENGTHS + SMALL_LENGTHS * (i < rank - 2)) for i in range(rank)]
        if _tiles(shape) <= MAX_TILES:
            return shape


def _partner(g: Graph, x: Value, low: float = -2, high: float = 2) -> Value:
    """An operand that broadcasts against `x`: an argument, or now and then a constant."""
    shape = list(x.shape)
    if _coin(g):
        shape = [_pick(g, (1, size)) for size in shape[_between(g, 0, len(shape)) :]]
    if g.rng.random() < 0.25:
        data = g.rng.uniform(low, high, shape if math.prod(shape) < 40 else ())
        return g.constant(value=np.broadcast_to(data, shape), dtype=x.dtype)
    return g.input(shape, x.dtype, low, high)


def _positive(g: Graph, x: Value) -> Value:
    return x if x.estimate.exact.min() > 0.1 else g.add(g.abs(x), _partner(g, x, 0.25, 1))


def _unary(op: str, g: Graph, x: Value) -> Value:
    return g.apply(op, _positive(g, x) if op in ("log", "reciprocal", "rsqrt", "sqrt") else x)


def _binary(op: str, g: Graph, x: Value) -> Value:
    # Now and then an earlier value, so that the graph is not a tree.
    earlier = [v for v in x.operands if v.type == x.type and g.rng.random() < 0.3]
    pair = [x, earlier[0] if earlier else _partner(g, x)]
    a, b = pair if _coin(g) else pair[::-1]
    return g.apply(op, a, _positive(g, b) if op == "div" else b)


def _reduce(op: str, g: Graph, x: Value) -> Value:
    return g.apply(op, x, dim_arg=_axes(g, x), keep_dim=_coin(g))


def _weights(g: Graph, shape: Sequence[int], dtype: str, depth: int) -> Value:
    return g.input(shape, dtype, -2 / math.sqrt(depth), 2 / math.sqrt(depth))


def _matmul(g: Graph, x: Value) -> Value | None:
    on_left, flip_x, flip_other = _coin(g), _coin(g), _coin(g)
    depth = x.shape[-1 if on_left != flip_x else -2]
    matrix = [depth, _pick(g, LENGTHS)][:: 1 if on_left != flip_other else -1]
    shape = [*_pick(g, ((), x.shape[:-2])), *matrix]
    if _tiles(shape) > MAX_TILES:
        return None
    other = _weights(g, shape, x.dtype, depth)
    if on_left:
        return g.matmul(x, other, transpose_a=flip_x, transpose_b=flip_other)
    return g.matmul(other, x, transpose_a=flip_other, transpose_b=flip_x)


def _broadcast(g: Graph, x: Value) -> Value | None:
    counts = [_pick(g, (1, 2, 31, 33)) if size == 1 else 1 for size in x.shape]
    return g.broadcast(x, broadcast_dimensions=counts) if max(counts) > 1 else None


def _reshape(g: Graph, x: Value) -> Value:
    shape = [1] * _between(g, 1, 5)
    rest = math.prod(x.shape)
    for factor in range(2, rest + 1):
        while rest % factor == 0:
            shape[_between(g, 0, len(shape) - 1)] *= factor
            rest //= factor
    return g.reshape(x, shape=shape)


def _window(g: Graph, size: int) -> tuple[int, int, int]:
    begin = _pick(g, (0, _between(g, 0, size - 1)))
    return begin, _pick(g, (size, _between(g, begin + 1, size))), _pick(g, (1, 1, 1, 2, 3))


def _slice(g: Graph, x: Value) -> Value:
    begins, ends, steps = zip(*(_window(g, size) for size in x.shape), strict=True)
    return g.slice_static(x, begins=begins, ends=ends, step=steps)


def _index(g: Graph, x: Value) -> Value:
    axis = _axis(g, x)
    begin, end, step = _window(g, x.shape[axis])
    return g.index(x, dim=axis, begin=begin, end=end, step=step)


def _concat(g: Graph, x: Value) -> Value:
    axis = _axis(g, x)
    other = g.input(_replaced(x.shape, axis, _pick(g, (1, 2, 32, 33))), x.dtype)
    return g.concat(*_pick(g, ((x, other), (other, x), (x, other, x))), dim=axis)


def _gather(g: Graph, x: Value) -> Value:
    axis = _axis(g, x)
    indices = g.input(_replaced(x.shape, axis, _pick(g, (1, 3, 33))), "i32", 0, x.shape[axis])
    return g.gather(x, indices, dim=axis)


def _embedding(g: Graph, x: Value) -> Value:
    table = g.reshape(x, shape=[math.prod(x.shape[:-1]), x.shape[-1]])
    shape = [_pick(g, (1, 2)), _pick(g, LENGTHS[:4])]
    return g.embedding(g.input(shape, _pick(g, ("i32", "ui32", "i64")), 0, table.shape[0]), table)


def _arange(g: Graph, x: Value) -> Value:
    axis, start, step = _axis(g, x), _between(g, -5, 5), _between(g, 1, 2)
    end = start + step * x.shape[axis]
    ramp = g.arange(
        start=start, end=end, step=step, arange_dimension=axis, shape=x.shape, dtype="i32"
    )
    return g.add(x, g.typecast(ramp, dtype=x.dtype))


def _cache(g: Graph, x: Value) -> Value:
    users, heads, length, depth = x.shape
    if _coin(g):
        cache = g.input((users + 1, heads, length + _pick(g, (0, 1, 33)), depth), x.dtype)
        return g.fill_cache(cache, x, batch_offset=_between(g, 0, 1))
    token = g.slice_static(x, begins=[0] * 4, ends=[1, *x.shape[1:]], step=[1] * 4)
    cache = g.input((length, heads, 33, depth), x.dtype)
    return g.update_cache(cache, token, g.input([1], "i32", 0, 33), batch_offset=0)


def _condition(g: Graph, x: Value) -> Value:
    """Equality is only meaningful between values that nothing has rounded."""
    if x.estimate.vary or _coin(g):
        test = g.apply(_pick(g, ("ge", "gt", "le", "lt")), x, _partner(g, x))
    else:
        test = g.apply(_pick(g, ("eq", "ne")), g.floor(x), g.floor(_partner(g, x)))
    logic = _pick(g, ("", "", "logical_not", "logical_and", "logical_or", "logical_xor"))
    others = [] if logic == "logical_not" else [g.input(x.shape, "i1")]
    return g.apply(logic, test, *others) if logic else test


def _reduce_truth(op: str, g: Graph, x: Value) -> Value:
    truth = g.apply(op, _condition(g, x), dim_arg=_axes(g, x), keep_dim=True)
    return g.add(x, g.typecast(truth, dtype=x.dtype))


def _argmax(g: Graph, x: Value) -> Value | None:
    if x.estimate.vary:
        return None
    return g.typecast(g.argmax(x, dim_arg=[_axis(g, x)], keep_dim=_coin(g)), dtype=x.dtype)


def _norm(op: str, g: Graph, x: Value) -> Value:
    shape = x.shape[-_between(g, 1, 2) :]
    affine = [g.input(shape, x.dtype) for _ in range(_between(g, 1, 2))]
    return g.apply(op, x, *affine, normalized_shape=shape, epsilon=1e-5)


def _batch_norm(g: Graph, x: Value) -> Value:
    vectors = [g.input([x.shape[1]], x.dtype, low) for low in (-2, -2, -2, 0.5)]
    return g.batch_norm_inference(x, *vectors, dimension=1, epsilon=1e-5)


def _linear(g: Graph, x: Value) -> Value:
    depth, width = x.shape[-1], _pick(g, LENGTHS[:4])
    weights = _weights(g, (width, depth), x.dtype, depth)
    return g.linear(x, weights, g.input([width], x.dtype), transpose_b=True)


def _dot_general(g: Graph, x: Value) -> Value:
    contracted, *batch = g.rng.permutation(len(x.shape)).tolist()[: _between(g, 1, 2)]
    depth = x.shape[contracted]
    other = _weights(
        g, [*(x.shape[i] for i in batch), depth, _pick(g, LENGTHS[:4])], x.dtype, depth
    )
    return g.dot_general(
        x,
        other,
        batch_dims_lhs=batch,
        batch_dims_rhs=list(range(len(batch))),
        contract_dims_lhs=[contracted],
        contract_dims_rhs=[len(batch)],
    )


def _attention(g: Graph, x: Value) -> Value:
    batch, heads, length, depth = x.shape
    causal = _coin(g)
    keys = (batch, _pick(g, (1, heads)), length if causal else _pick(g, LENGTHS[:4]), depth)
    mask = [] if causal else [g.input((batch, 1, length, keys[2]), x.dtype)]
    k, v = g.input(keys, x.dtype), g.input(keys, x.dtype)
    return g.scaled_dot_product_attention(x, k, v, *mask, is_causal=causal)


def _sliding(g: Graph, sizes: Sequence[int]) -> dict[str, Any]:
    kernel = [_between(g, 1, min(3, size)) for size in sizes]
    return {
        "kernel": kernel,
        "stride": [_between(g, 1, 2) for _ in sizes],
        "dilation": [_between(g, 1, 2) if size > 5 else 1 for size in sizes],
        "padding": [_between(g, 0, size // 2) for size in kernel * 2],
    }


def _conv2d(g: Graph, x: Value) -> Value:
    height, width, channel = _pick(g, ((1, 2, 3), (2, 3, 1)))
    window = _sliding(g, (x.shape[height], x.shape[width]))
    channels = x.shape[channel]
    groups = _pick(g, [1, 1, channels, *(n for n in (2, 3) if channels % n == 0)])
    shape = [groups * _pick(g, (1, 2, 33) if groups < 4 else (1,)), channels // groups]
    shape += window.pop("kernel")
    operands = [x, _weights(g, shape, x.dtype, math.prod(shape[1:]))]
    if _coin(g):
        operands.append(g.input(_replaced([1] * 4, channel, shape[0]), x.dtype))
    layout = {"batch_dim": 0, "height_dim": height, "width_dim": width, "channel_dim": channel}
    return g.conv2d(*operands, groups=groups, **layout, **window)


def _max_pool(g: Graph, x: Value) -> Value:
    return g.max_pool2d(x, ceil_mode=False, **_sliding(g, x.shape[1:3]))


def _average_pool(g: Graph, x: Value) -> Value:
    return g.avg_pool2d(x, ceil_mode=False, count_include_pad=_coin(g), **_sliding(g, x.shape[1:3]))


def _each(step: Callable[..., Value], ops: str) -> dict[str, Step]:
    return {op: partial(step, op) for op in ops.split()}


def _for_ranks(low: int, high: int, steps: Mapping[str, Step]) -> dict[str, Step]:
    def guard(step: Step, g: Graph, x: Value) -> Value | None:
        return step(g, x) if low <= len(x.shape) <= high else None

    return {name: partial(guard, step) for name, step in steps.items()}


ELEMENTWISE: dict[str, Step] = {
    **_each(_unary, "abs cos exp gelu log neg reciprocal relu rsqrt sigmoid sin sqrt tanh"),
    **_each(_unary, "ceil erf floor sign silu"),
    **_each(_binary, "add div maximum minimum multiply subtract"),
    "typecast": lambda g, x: g.typecast(x, dtype="f32" if x.dtype == "bf16" else "bf16"),
    "clamp_scalar": lambda g, x: g.clamp_scalar(x, min=-0.5, max=1.25),
    "pow": lambda g, x: g.pow(_positive(g, x), _partner(g, x)),
    "where": lambda g, x: g.where(_condition(g, x), x, _partner(g, x)),
}
CONTRACTIONS: dict[str, Step] = {
    **_for_ranks(1, 6, _each(_reduce, "max mean min prod sum")),
    **_for_ranks(1, 6, _each(_reduce_truth, "reduce_and reduce_or") | {"argmax": _argmax}),
    **_for_ranks(2, 6, {"matmul": _matmul, "linear": _linear, "dot_general": _dot_general}),
}
COMPOSITES: dict[str, Step] = {
    **_for_ranks(1, 6, {"softmax": lambda g, x: g.softmax(x, dimension=_axis(g, x))}),
    **_for_ranks(1, 6, _each(_norm, "layer_norm rms_norm")),
    **_for_ranks(2, 5, {"batch_norm_inference": _batch_norm}),
    **_for_ranks(4, 4, {"scaled_dot_product_attention": _attention, "conv2d": _conv2d}),
    **_for_ranks(4, 4, {"max_pool2d": _max_pool, "avg_pool2d": _average_pool}),
}
_MOVES_ALONG_AXES: dict[str, Step] = {
    "arange": _arange,
    "broadcast": _broadcast,
    "concat": _concat,
    "embedding": _embedding,
    "gather": _gather,
    "index": _index,
    "pad": lambda g, x: g.pad(x, padding=[_pick(g, (0, 0, 1, 2)) for _ in x.shape * 2], value=-1.5),
    "permute": lambda g, x: g.permute(x, permutation=g.rng.permutation(len(x.shape)).tolist()),
    "repeat": lambda g, x: g.repeat(x, repeat_dimensions=[_pick(g, (1, 1, 2, 3)) for _ in x.shape]),
    "slice_static": _slice,
    "squeeze": lambda g, x: g.squeeze(x, dim=x.shape.index(1)) if 1 in x.shape else None,
    "transpose": lambda g, x: g.transpose(x, dim0=_axis(g, x), dim1=-1),
}
MOVES: dict[str, Step] = {
    "reshape": _reshape,
    **_for_ranks(
        0, 5, {"unsqueeze": lambda g, x: g.unsqueeze(x, dim=_between(g, 0, len(x.shape)))}
    ),
    **_for_ranks(1, 6, _MOVES_ALONG_AXES),
    **_for_ranks(4, 4, {"cache": _cache}),
    **_for_ranks(
        4, 4, {"upsample2d": lambda g, x: g.upsample2d(x, scale_factor=[2, 3], mode="nearest")}
    ),
}
FAMILIES = (ELEMENTWISE, CONTRACTIONS, COMPOSITES, MOVES)
STEPS = ELEMENTWISE | CONTRACTIONS | COMPOSITES | MOVES


def extend(g: Graph, x: Value, step: Step) -> Value | None:
    """Takes a step, unless its result would be too large or too ill-conditioned to test."""
    y = step(g, x)
    if y is None or _tiles(y.shape) > MAX_TILES or not is_float(y.dtype):
        return None
    largest = np.abs(y.estimate.exact).max()
    return y if 1 / MAX_MAGNITUDE < largest < MAX_MAGNITUDE and y.estimate.is_sharp() else None


def random_chain(
    g: Graph, rank: int, dtype: str, length: int, families: Sequence[Mapping[str, Step]] = FAMILIES
) -> Value:
    """Each step draws a family, and then one of its ops."""
    x = g.input(random_shape(g, rank), dtype)
    for _ in range(length):
        for _attempt in range(100):
            if y := extend(g, x, _pick(g, list(_pick(g, families).values()))):
                x = y
                break
    return x


def random_use(g: Graph, name: str, dtype: str) -> Value:
    """One step of STEPS, on an argument of whichever random shape suits it first."""
    while True:
        if y := extend(g, g.input(random_shape(g, _between(g, 0, 5)), dtype), STEPS[name]):
            return y
