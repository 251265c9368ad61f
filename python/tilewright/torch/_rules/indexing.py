"""Ops whose elements go where other elements say."""

import math
from collections.abc import Sequence
from functools import partial

import torch

from .._ttir import (
    Lookup,
    Operand,
    Piece,
    Unsupported,
    Value,
    broadcast_shapes,
    dims,
    inverse,
    with_length,
)
from .table import Out, Results, add_rules, at_least_1d, axis_of, rule

Indices = Sequence[Value | None]


def _checked(index: Value, length: int, least: int = 0) -> Value:
    """A kernel would clamp an index that is out of range, so the host looks for one."""
    # A smaller tensor with the same numbers will do.
    source = index
    while op := source.made_by("reshape") or source.made_by("broadcast"):
        source = op.operands[0]
    index.graph.require(
        source,
        lambda indices: (indices >= least) & (indices < length),
        lambda found, place: IndexError(
            f"index {found} is out of range for an axis of length {length}, at {place}"
        ),
    )
    return index.to(torch.int32)


def _position(index: Value, length: int, is_trusted: bool) -> Value:
    """A negative index counts from the end."""
    if index.dtype in (torch.bool, torch.uint8):
        raise Unsupported("the count of elements that a mask picks depends on its values")
    index = index.to(torch.int32) if is_trusted else _checked(index, length, -length)
    return (index < 0).choose(index + length, index)


def _require_elements(x: Value) -> None:
    if x.size == 0:
        raise Unsupported("it indexes an empty tensor")


def _take(x: Value, axis: int, positions: Value) -> Value:
    read = dims(x.rank)
    lookup = Lookup(positions, [read[axis]], x.shape[axis])
    read[axis] = "s0"
    return x.graph.remap(with_length(x.shape, axis, positions.size), [Piece(x, read)], [lookup])


def _layout(x: Value, indices: Indices) -> tuple[list[int], tuple[int, ...], int]:
    """The axes that are indexed, the indices' common shape, and the axis where that goes."""
    axes = [axis for axis, index in enumerate(indices) if index is not None]
    are_adjacent = axes[-1] - axes[0] == len(axes) - 1
    shape = broadcast_shapes(index.shape for index in indices if index is not None)
    return axes, shape, axes[0] if are_adjacent else 0


def _index(is_trusted: bool, out: Out, x: Value, indices: Indices) -> Value:
    _require_elements(x)
    axes, shape, first = _layout(x, indices)
    others = dims(len(out.shape))
    picked = [others.pop(first) for _ in shape]
    lookups = []
    for index, length in zip(indices, x.shape, strict=False):
        if index is not None:
            own = zip(picked[len(picked) - index.rank :], index.shape, strict=True)
            place = [dim if extent > 1 else 0 for dim, extent in own]
            lookups.append(Lookup(_position(index, length, is_trusted), place, length))
    read = [f"s{axes.index(axis)}" if axis in axes else others.pop(0) for axis in range(x.rank)]
    return out.graph.remap(out.shape, [Piece(x, read)], lookups)


def _scatter(x: Value, axis: int, index: Value, updates: Value, combiner: str = "invalid") -> Value:
    return x.move("scatter", x.shape, index, updates, dim=axis, scatter_reduce_type=combiner)


def _put_where(x: Value, axis: int, mask: Value, values: Value, accumulates: bool) -> Value:
    """`values` has one axis in place of the mask's, for the elements that it picks."""
    merged = x.reshape([*x.shape[:axis], mask.size, *x.shape[axis + mask.rank :]])
    values = values.reshape(([1] * merged.rank + list(values.shape))[-merged.rank :])
    mask, count = mask.reshape([mask.size]), values.shape[axis]
    if count != 1:
        taken = mask.to(torch.int32).apply("cumsum", dim=0)
        x.graph.require(
            taken.reduce("max", [0]),
            lambda picked: picked == count,
            lambda picked, place: IndexError(
                f"a mask picks {picked} elements for {count} values, at {place}"
            ),
        )
        values = _take(values, axis, taken - 1) if count else values.like(0)
    return mask.along(axis, merged.rank).choose(merged + values if accumulates else values, merged)


def _index_put(
    is_trusted: bool, out: Out, x: Value, indices: Indices, values: Value, accumulates: bool
) -> Value:
    axes, shape, first = _layout(x, indices)
    values = out.typed(values)
    mask = indices[axes[0]]
    if len(axes) == 1 and mask is not None and mask.dtype == torch.bool:
        return _put_where(x, axes[0], mask, values, accumulates)
    # The indexed axes become one, to scatter along.
    flat = None
    for index, length in zip(indices, x.shape, strict=False):
        if index is not None:
            position = _position(index, length, is_trusted)
            flat = position if flat is None else flat * length + position
    assert flat is not None
    if flat.size == 0:
        return x
    others = [axis for axis in range(x.rank) if axis not in axes]
    order = [*others[:first], *axes, *others[first:]]
    before, after = ([x.shape[axis] for axis in part] for part in (others[:first], others[first:]))
    given = [*before, *shape, *after]
    updates = values.reshape(values.shape[max(values.rank - len(given), 0) :]).broadcast(given)
    updates = updates.reshape([*before, flat.size, *after])
    moved = x.permute(order)
    merged = moved.reshape([*before, math.prod(x.shape[axis] for axis in axes), *after])
    places = flat.along(first, merged.rank).broadcast(updates.shape)
    result = _scatter(merged, first, places, updates, "sum" if accumulates else "invalid")
    return result.reshape(moved.shape).permute(inverse(order))


# PyTorch's own decompositions use the unsafe ops, whose indices are known to be in range.
add_rules(
    {
        "index.Tensor": partial(_index, False),
        "_unsafe_index.Tensor": partial(_index, True),
        "index_put": partial(_index_put, False),
        "_unsafe_index_put": partial(_index_put, True),
    }
)


@rule("embedding")
def _embedding(out: Out, table: Value, index: Value, *_: object) -> Value:
    _require_elements(table)
    rows = at_least_1d(_checked(index, table.shape[0]))
    return out.graph.emit("embedding", [rows, table], [*rows.shape, table.shape[1]], table.dtype)


@rule("index_select")
def _index_select(out: Out, x: Value, dim: int, index: Value) -> Value:
    _require_elements(x)
    axis, x = axis_of(x, dim), at_least_1d(x)
    return _take(x, axis, at_least_1d(_checked(index, x.shape[axis])))


@rule("gather")
def _gather(out: Out, x: Value, dim: int, index: Value, *_: object) -> Value:
    _require_elements(x)
    axis, x = axis_of(x, dim), at_least_1d(x)
    index = at_least_1d(_checked(index, x.shape[axis]))
    return x.move("gather", index.shape, index, dim=axis)


# PyTorch's ways to combine updates, with TTIR's name for each and what it starts from.
_COMBINERS = {
    None: ("invalid", 0),
    "add": ("sum", 0),
    "amax": ("max", -math.inf),
    "amin": ("min", math.inf),
    "mean": ("sum", 0),
    "multiply": ("prod", 1),
    "prod": ("prod", 1),
    "sum": ("sum", 0),
}


@rule("scatter.src,value,reduce,value_reduce scatter_reduce.two")
def _scatter_reduce(
    out: Out,
    x: Value,
    dim: int,
    index: Value,
    source: Operand,
    how: str | None = None,
    include_self: bool = True,
) -> Value:
    if index.size == 0:
        return x
    axis, x = axis_of(x, dim), at_least_1d(x)
    index = at_least_1d(_checked(index, x.shape[axis]))

    def put(into: Value, what: Operand, combiner: str) -> Value:
        updates = (
            at_least_1d(what) if isinstance(what, Value) else into.like(what).broadcast(index.shape)
        )
        return _scatter(into, axis, index, updates, combiner)

    combiner, start = _COMBINERS[how]
    if x.dtype == torch.bool:
        start = start > 0
    total = put(x if include_self else put(x, start, "invalid"), source, combiner)
    if how != "mean":
        return total
    counts = put(out.graph.full(include_self, torch.int32, x.shape), 1, "sum")
    counts = counts.apply("maximum", 1).to(out.wide_dtype)
    return (
        total.widened() / counts
        if x.is_float
        else (total - total.apply("remainder", counts)) / counts
    )


rule("scatter_add")(partial(_scatter_reduce, how="sum"))


@rule("index_reduce")
def _index_reduce(
    out: Out, x: Value, dim: int, index: Value, source: Value, how: str, include_self: bool
) -> Value:
    source = at_least_1d(source)
    index = index.along(axis_of(x, dim), source.rank).broadcast(source.shape)
    return _scatter_reduce(out, x, dim, index, source, how, include_self)


@rule("masked_scatter")
def _masked_scatter(out: Out, x: Value, mask: Value, source: Value) -> Value:
    _require_elements(source)
    mask = mask.broadcast(out.shape).reshape([math.prod(out.shape)])
    taken = mask.to(torch.int32).apply("cumsum", dim=0)
    _checked(taken.reduce("max", [0]) - 1, source.size, least=-1)
    picked = source.reshape([source.size]).move("gather", mask.shape, taken - 1, dim=0)
    return mask.reshape(out.shape).choose(picked.reshape(out.shape), x)


@rule("_embedding_bag _embedding_bag_forward_only")
def _embedding_bag(
    out: Out,
    table: Value,
    index: Value,
    offsets: Value,
    _scales_gradient: bool,
    mode: int,
    _is_sparse: bool,
    weights: Value | None,
    _has_last_offset: bool,
    padding: int,
) -> Results:
    """The other results serve only its backward op, which PyTorch runs."""
    rows = _embedding(out, table, index).widened()
    rows = rows if weights is None else rows * weights.widened().along(0, 2)
    has_begun = out.graph.iota(index.size).along(0, 2).test("ge", offsets.to(torch.int32))
    bags = has_begun.to(torch.int32).reduce("sum", [1]) - 1
    # A scatter drops what is out of range.
    bags = index.along(0, 2).test("eq", padding).choose(-1, bags)
    combiner, start = _COMBINERS[("sum", "mean", "amax")[mode]]
    total = out.graph.full(start, rows.dtype, out.shape)
    total = _scatter(total, 0, bags.broadcast(rows.shape), rows, combiner)
    counts = out.graph.full(0, rows.dtype, [out.shape[0], 1])
    counts = _scatter(counts, 0, bags, out.graph.full(1, rows.dtype, bags.shape), "sum")
    return (counts > 0).choose(total / counts if mode == 1 else total, 0), None, None, None
