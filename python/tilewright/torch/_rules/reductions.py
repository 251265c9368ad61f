"""Ops that combine, scan or rank the elements along some axes."""

import math
from collections.abc import Sequence
from functools import partial

import torch

from .._ttir import Number, Operand, Unsupported, Value
from .table import Out, Results, add_rules, at_least_1d, axis_of, rule

Dims = Sequence[int] | int | None


def _axes(x: Value, dims: Dims) -> list[int]:
    """None and an empty list both mean all."""
    return [axis_of(x, dim) for dim in ([dims] if isinstance(dims, int) else dims or range(x.rank))]


def _reduce(name: str, out: Out, x: Value, dims: Dims = None, *_: object) -> Value:
    return out.typed(x).reduce(name, _axes(x, dims))


def _reduce_all(name: str, out: Out, x: Value, *_: object) -> Value:
    return _reduce(name, out, x)


def _find(largest: bool, out: Out, x: Value, dim: Dims, *_: object) -> Value:
    # Both reverse the order, and neither overflows or loses a NaN.
    ranked = x if largest else -x if x.is_float else ~x
    return ranked.reduce("argmax", _axes(x, dim), torch.int32)


def _extreme(name: str, out: Out, x: Value, dim: int, *_: object) -> Results:
    return _reduce(name, out, x, dim), _find(name == "max", out, x, dim)


def _scan(name: str, out: Out, x: Value, dim: int, *_: object) -> Value:
    return at_least_1d(out.typed(x)).apply(name, dim=axis_of(x, dim))


add_rules(
    {
        "amax max": partial(_reduce, "max"),
        "amin min": partial(_reduce, "min"),
        "argmax": partial(_find, True),
        "argmin": partial(_find, False),
        "cumprod": partial(_scan, "cumprod"),
        "cumsum": partial(_scan, "cumsum"),
        "max.dim": partial(_extreme, "max"),
        "mean": partial(_reduce_all, "mean"),
        "mean.dim": partial(_reduce, "mean"),
        "min.dim": partial(_extreme, "min"),
        "prod": partial(_reduce_all, "prod"),
        "prod.dim_int": partial(_reduce, "prod"),
        "sum.dim_IntList": partial(_reduce, "sum"),
    }
)


@rule("any any.dim,dims")
def _any(out: Out, x: Value, dims: Dims = None, *_: object) -> Value:
    return x.to(torch.bool) if dims == [] else x.reduce("reduce_or", _axes(x, dims), torch.bool)


@rule("var_mean.correction")
def moments(
    out: Out, x: Value, dims: Dims, correction: Number | None, *_: object
) -> tuple[Value, Value]:
    """The variance and the mean."""
    axes, x = _axes(x, dims), at_least_1d(x.widened())
    mean = x.reduce("mean", axes)
    count = math.prod(x.shape[axis] for axis in axes) - (1 if correction is None else correction)
    return ((x - mean) * (x - mean)).reduce("sum", axes) / max(count, 0), mean


rule("var.correction")(lambda *arguments: moments(*arguments)[0])


def _rank(name: str, out: Out, x: Value, dim: int, **attributes: object) -> Results:
    types = [(out.shape or [1], x.dtype), (out.shape or [1], torch.int32)]
    return out.graph.emit_several(name, [at_least_1d(x)], types, dim=axis_of(x, dim), **attributes)


add_rules(
    {
        "sort": lambda out, x, dim, down: _rank("sort", out, x, dim, descending=down),
        "sort.stable": lambda out, x, _, dim, down: _rank("sort", out, x, dim, descending=down),
        "topk": lambda out, x, k, dim, largest, _: _rank("topk", out, x, dim, k=k, largest=largest),
    }
)


@rule("searchsorted.Tensor,Scalar")
def _search(
    out: Out,
    edges: Value,
    sought: Operand,
    _: bool,
    right: bool,
    side: str | None = None,
    order: Value | None = None,
) -> Value:
    """Counts the edges that come first, so their order does not matter."""
    x = (
        sought
        if isinstance(sought, Value)
        else out.typed(sought, torch.result_type(torch.empty(1, dtype=edges.dtype), sought))
    )
    dtype = torch.promote_types(x.dtype, edges.dtype)
    x = x.to(dtype).reshape([*x.shape, 1])
    edges = edges.to(dtype).reshape([*edges.shape[:-1], 1, edges.shape[-1]])
    is_later = edges.test("gt" if right or side == "right" else "ge", x) | edges.test(
        "ne", edges
    ) & x.test("eq", x)
    return (~is_later).to(torch.int32).reduce("sum", [is_later.rank - 1])


rule("bucketize.Tensor,Scalar")(lambda out, x, edges, *rest: _search(out, edges, x, *rest))


@rule("histc")
def _histogram(out: Out, x: Value, bins: int, low: Number, high: Number) -> Value:
    if low == high or x.dtype.itemsize < 4:
        raise Unsupported("it has a lowering only for f32, with the range given")
    x = x.along(0, 2)
    chosen = ((x - low) * bins / (high - low)).to(torch.int32).apply("minimum", bins - 1)
    is_inside = x.test("ge", low) & x.test("le", high)
    return (is_inside & chosen.test("eq", out.graph.iota(bins))).to(torch.int32).reduce("sum", [0])


def _norm(x: Value, power: float) -> Value:
    """Of the last axis."""
    last = [x.rank - 1]
    if power == 0:
        return x.test("ne", 0).to(x.dtype).reduce("sum", last)
    if math.isinf(power):
        return abs(x).reduce("max", last)
    if power == 2:
        return (x * x).reduce("sum", last).apply("sqrt")
    return abs(x).apply("pow", power).reduce("sum", last).apply("pow", 1 / power)


@rule("_cdist_forward")
def _distances(out: Out, x: Value, y: Value, power: float, *_: object) -> Value:
    if x.shape[-1] == 0:
        return out.typed(0)
    rows = x.widened().reshape([*x.shape[:-1], 1, x.shape[-1]])
    return _norm(rows - y.widened().reshape([*y.shape[:-2], 1, *y.shape[-2:]]), power)


@rule("_pdist_forward")
def _pair_distances(out: Out, x: Value, power: float) -> Value:
    if x.shape[1] == 0:
        return out.typed(0)
    first, second = (
        out.graph.emit("embedding", [out.graph.table(rows), x], [*out.shape, x.shape[1]], x.dtype)
        for rows in torch.triu_indices(x.shape[0], x.shape[0], 1, dtype=torch.int32)
    )
    return _norm(first.widened() - second.widened(), power)
