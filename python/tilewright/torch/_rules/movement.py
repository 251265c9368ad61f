"""Ops that make tensors, or rearrange them in a way that is known beforehand."""

from collections.abc import Sequence

import torch

from .._ttir import Number, Operand, Piece, Unsupported, Value, dims, with_length
from .elementwise import convert
from .table import RULES, Out, Results, add_rules, at_least_1d, axis_of, prims, rule

add_rules(
    {
        # A result is reshaped or broadcast to its shape, which is all that these do.
        """alias clone detach expand lift_fresh lift_fresh_copy squeeze squeeze.dim,dims unsqueeze
        view""": lambda out, x, *_: x,
        "copy": lambda out, _, source, *__: convert(out, source),
        "_efficientzerotensor empty.memory_format empty_permuted empty_strided": lambda out, *_: (
            out.typed(0)
        ),
        "fill.Scalar,Tensor full full_like": lambda out, _, value, *__: out.typed(value),
        "permute": lambda out, x, order: x.permute([axis_of(x, dim) for dim in order]),
        "scalar_tensor": lambda out, value, *_: out.typed(value),
    }
)

RULES[prims.copy_strided.default] = lambda out, x, _: x


@rule("view.dtype")
def _reinterpret(out: Out, x: Value, dtype: torch.dtype) -> Value:
    if dtype.itemsize != x.dtype.itemsize or torch.bool in (dtype, x.dtype):
        raise Unsupported(f"TTIR cannot take the bits of {x.dtype} as {dtype}")
    return x.apply("bitcast_convert", dtype=dtype)


@rule("arange.start_step")
def _arange(out: Out, start: Number, end: Number, step: Number, *_: object) -> Value:
    (length,) = out.shape
    if not out.dtype.is_floating_point:
        start, step = int(start), int(step)
    stop = start + step * length
    if start != int(start) or step != int(step) or max(abs(start), abs(stop)) >= 2**31:
        wide = torch.float64 if out.dtype.is_floating_point else torch.int64
        return out.graph.table((torch.arange(length, dtype=wide) * step + start).to(out.dtype))
    span = {"start": int(start), "end": int(stop), "step": int(step)}
    return out.graph.emit("arange", [], out.shape, out.dtype, **span, arange_dimension=0)


RULES[prims.iota.default] = lambda out, _, start, step, *__: _arange(out, start, 0, step)


@rule("linspace linspace.Tensor_Tensor,Tensor_Scalar,Scalar_Tensor")
def _linspace(out: Out, start: Operand, end: Operand, count: int, *_: object) -> Value:
    """PyTorch's own decomposition would round an integer otherwise than eager mode does."""
    if not isinstance(start, Value) and not isinstance(end, Value):
        return out.graph.table(torch.linspace(start, end, count, dtype=out.dtype))
    real = out.wide_dtype if out.dtype.is_floating_point else torch.float64
    first, last = (out.typed(each).to(real) for each in (start, end))
    step, done = (last - first) / max(count - 1, 1), out.graph.iota(count, real)
    return (done < max(count // 2, 1)).choose(
        first + step * done, last + step * (done - (count - 1))
    )


def _span(x: Value, axis: int, start: int | None, end: int | None, step: int) -> range:
    return range(x.shape[axis])[start:end:step]


@rule("slice.Tensor")
def _slice(out: Out, x: Value, dim: int, start: int | None, end: int | None, step: int) -> Value:
    return x.slice(axis_of(x, dim), _span(x, dim, start, end, step))


@rule("select.int")
def _select(out: Out, x: Value, dim: int, index: int) -> Value:
    return _slice(out, x, dim, index, index + 1 or None, 1)


@rule("split_with_sizes")
def _split(out: Out, x: Value, lengths: Sequence[int], dim: int) -> Results:
    parts, begin = [], 0
    for length in lengths:
        parts.append(_slice(out, x, dim, begin, begin + length, 1) if length else out.typed(0))
        begin += length
    return parts


@rule("slice_scatter")
def _put_slice(
    out: Out, x: Value, part: Value, dim: int, start: int | None, end: int | None, step: int
) -> Value:
    axis, span = axis_of(x, dim), _span(x, dim, start, end, step)
    if not span:
        return x
    part = convert(out, part).reshape(with_length(x.shape, axis, len(span)))
    if part.shape == x.shape:
        return part
    index = dims(x.rank)
    step = step if len(span) > 1 else 1
    offset = f"(d{axis} - {span[0]})"
    index[axis] = f"{offset} floordiv {step}"
    guard = [f"{offset} >= 0", f"{span[-1]} - d{axis} >= 0", f"{offset} mod {step} == 0"]
    return out.graph.remap(x.shape, [Piece(part, index, guard), Piece(x, dims(x.rank))])


@rule("select_scatter")
def _put_selection(out: Out, x: Value, part: Value, dim: int, index: int) -> Value:
    return _put_slice(out, x, part, dim, index, index + 1 or None, 1)


@rule("diagonal")
def _diagonal(out: Out, x: Value, offset: int, first: int, second: int) -> Value:
    *others, along = dims(len(out.shape))
    own = {axis_of(x, first): max(-offset, 0), axis_of(x, second): max(offset, 0)}
    index = [f"{along} + {own[axis]}" if axis in own else others.pop(0) for axis in range(x.rank)]
    return out.graph.remap(out.shape, [Piece(x, index)])


@rule("diagonal_scatter")
def _put_diagonal(out: Out, x: Value, part: Value, offset: int, first: int, second: int) -> Value:
    if part.size == 0:
        return x
    row, column = f"d{axis_of(x, first)}", f"d{axis_of(x, second)}"
    index = [dim for dim in dims(x.rank) if dim not in (row, column)]
    index.append(row if offset >= 0 else column)
    on_it = Piece(convert(out, part), index, [f"{column} - {row} - ({offset}) == 0"])
    return out.graph.remap(x.shape, [on_it, Piece(x, dims(x.rank))])


@rule("unfold")
def _unfold(out: Out, x: Value, dim: int, size: int, step: int) -> Value:
    if x.rank == 0:
        return x
    *index, within = dims(x.rank + 1)
    index[dim] = f"{index[dim]} * {step} + {within}"
    return out.graph.remap(out.shape, [Piece(x, index)])


@rule("cat")
def _concatenate(out: Out, tensors: Sequence[Value], dim: int) -> Value:
    first, *rest = (out.typed(x) for x in tensors if x.size)
    return first.move("concat", out.shape, *rest, dim=axis_of(first, dim)) if rest else first


@rule("flip")
def _flip(out: Out, x: Value, flipped: Sequence[int]) -> Value:
    axes = [axis_of(x, dim) for dim in flipped]
    return at_least_1d(x).apply("reverse", dimensions=axes) if axes else x


@rule("repeat")
def _repeat(out: Out, x: Value, counts: Sequence[int]) -> Value:
    x = x.with_rank(len(counts))
    return (
        x if x.shape == out.shape else x.move("repeat", out.shape, repeat_dimensions=list(counts))
    )


@rule("constant_pad_nd")
def _pad(out: Out, x: Value, widths: Sequence[int], value: Number) -> Value:
    # PyTorch lists the last axis first.
    pairs = [widths[2 * i : 2 * i + 2] or (0, 0) for i in reversed(range(x.rank))]
    padding = [width for pair in pairs for width in pair]
    return (
        x.move("pad", out.shape, padding=padding, value=out.typed(value).number)
        if any(widths)
        else x
    )
