"""What each TTIR op means, in NumPy, and how much error it may add.

An op is a function from estimates and attributes, under their TTIR names, to an estimate.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .estimate import ROUNDING, Array, Estimate, convert, derive, is_float

Op = Callable[..., Estimate]
Ints = Sequence[int]

# With the spread doubled, functions get 1 to 2 ulps in bf16 and 2e-6 in f32.
FUNCTION_ERROR = {"bf16": 2.0**-8, "f16": 2.0**-11, "f32": 1e-6, "f64": 1e-14}
# An error in the logarithm of a power's base is multiplied by the exponent.
POWER_ERROR = {**FUNCTION_ERROR, "f32": 1e-5}
# These are shares of the sum of the terms' magnitudes. The matrix unit drops low bits of its
# partial sums, and of the f32 operands that fast-math lets it have.
SUM_ERROR = {"bf16": 1e-6, "f16": 1e-6, "f32": 1e-6, "f64": 1e-14}
PRODUCT_ERROR = {**SUM_ERROR, "bf16": 2.0**-11}
FAST_PRODUCT_ERROR = {**PRODUCT_ERROR, "f32": 1.5 * 2.0**-10}

OPS: dict[str, Op] = {}


def op(function: Op) -> Op:
    OPS[function.__name__] = function
    return function


def _rounded(function: Callable[..., Any], *operands: Estimate) -> Estimate:
    return derive(function, *operands, error=lambda y, *_: ROUNDING[operands[0].dtype] * abs(y))


def _approximate(
    function: Callable[..., Any], *operands: Estimate, shares: dict[str, float] = FUNCTION_ERROR
) -> Estimate:
    return derive(function, *operands, error=lambda y, *_: shares[operands[0].dtype] * abs(y))


def _accumulated(function: Callable[..., Any], *operands: Estimate) -> Estimate:
    """A sum of one operand's elements, or of products of two."""
    dtype = operands[0].dtype

    def error(products: dict[str, float], result: Array, *arrays: Array) -> Any:
        share = (SUM_ERROR if len(arrays) == 1 else products)[dtype]
        return share * function(*map(np.abs, arrays)) + ROUNDING[dtype] * abs(result)

    return derive(
        function,
        *operands,
        error=partial(error, PRODUCT_ERROR),
        fast_error=partial(error, FAST_PRODUCT_ERROR),
    )


_erfc = np.vectorize(math.erfc, otypes=[float])

_ELEMENTWISE: list[tuple[Op, dict[str, Callable[..., Any]]]] = [
    (
        derive,
        {
            "abs": np.abs,
            "ceil": np.ceil,
            "floor": np.floor,
            "maximum": np.maximum,
            "minimum": np.minimum,
            "neg": np.negative,
            "relu": lambda x: np.maximum(x, 0),
            "sign": np.sign,
        },
    ),
    (
        partial(derive, dtype="i1"),
        {
            "eq": np.equal,
            "ge": np.greater_equal,
            "gt": np.greater,
            "le": np.less_equal,
            "lt": np.less,
            "ne": np.not_equal,
            "logical_and": np.logical_and,
            "logical_not": np.logical_not,
            "logical_or": np.logical_or,
            "logical_xor": np.logical_xor,
        },
    ),
    (_rounded, {"add": np.add, "multiply": np.multiply, "subtract": np.subtract}),
    (
        _approximate,
        {
            "cos": np.cos,
            "div": np.divide,
            "erf": np.vectorize(math.erf, otypes=[float]),
            "exp": np.exp,
            "gelu": lambda x: x / 2 * _erfc(-x / math.sqrt(2)),
            "log": np.log,
            "reciprocal": np.reciprocal,
            "rsqrt": lambda x: x**-0.5,
            "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
            "silu": lambda x: x / (1 + np.exp(-x)),
            "sin": np.sin,
            "sqrt": np.sqrt,
            "tanh": np.tanh,
        },
    ),
    (partial(_approximate, shares=POWER_ERROR), {"pow": np.power}),
]
ELEMENTWISE = {name: partial(how, f) for how, table in _ELEMENTWISE for name, f in table.items()}
OPS.update(ELEMENTWISE)


@op
def where(condition: Estimate, a: Estimate, b: Estimate) -> Estimate:
    return derive(np.where, condition, a, b, dtype=a.dtype)


@op
def clamp_scalar(x: Estimate, min: float, max: float) -> Estimate:
    return derive(lambda a: np.clip(a, min, max), x)


@op
def typecast(x: Estimate, dtype: str) -> Estimate:
    cast = derive(lambda a: convert(a, dtype), x, dtype=dtype)
    # An inexact operand may round to the other neighbour.
    return _rounded(np.positive, cast) if x.vary and is_float(dtype) else cast


# Reductions and products


def _reduction(how: Op, function: Callable[..., Any]) -> Op:
    def reduce(x: Estimate, dim_arg: Ints, keep_dim: bool) -> Estimate:
        return how(lambda a: function(a, axis=tuple(dim_arg), keepdims=keep_dim), x)

    return reduce


OPS.update(
    sum=_reduction(_accumulated, np.sum),
    mean=_reduction(_accumulated, np.mean),
    prod=_reduction(partial(_approximate, shares=POWER_ERROR), np.prod),
    max=_reduction(derive, np.max),
    min=_reduction(derive, np.min),
    reduce_and=_reduction(derive, np.all),
    reduce_or=_reduction(derive, np.any),
)


@op
def argmax(x: Estimate, dim_arg: Ints, keep_dim: bool) -> Estimate:
    (axis,) = dim_arg
    return derive(lambda a: np.argmax(a, axis, keepdims=keep_dim), x, dtype="i32")


@op
def matmul(
    a: Estimate, b: Estimate, transpose_a: bool = False, transpose_b: bool = False
) -> Estimate:
    a = transpose(a, -1, -2) if transpose_a else a
    b = transpose(b, -1, -2) if transpose_b else b
    return _accumulated(np.matmul, a, b)


@op
def linear(a: Estimate, b: Estimate, bias: Estimate, **transposes: bool) -> Estimate:
    return OPS["add"](matmul(a, b, **transposes), bias)


@op
def dot_general(
    a: Estimate,
    b: Estimate,
    batch_dims_lhs: Ints,
    batch_dims_rhs: Ints,
    contract_dims_lhs: Ints,
    contract_dims_rhs: Ints,
) -> Estimate:
    left, right = list("abcdef"[: len(a.shape)]), list("ghijkl"[: len(b.shape)])
    for i, j in zip(
        [*batch_dims_lhs, *contract_dims_lhs], [*batch_dims_rhs, *contract_dims_rhs], strict=True
    ):
        right[j] = left[i]
    result = [left[i] for i in batch_dims_lhs]
    result += [name for name in left + right if (name in left) != (name in right)]
    formula = "{},{}->{}".format(*map("".join, (left, right, result)))
    return _accumulated(partial(np.einsum, formula, optimize=True), a, b)


def _windows(
    x: Array, kernel: Ints, stride: Ints, dilation: Ints, padding: Ints, fill: float
) -> Array:
    """From NHWC to (N, H, W, C, window rows, window columns)."""
    top, left, bottom, right = padding
    x = np.pad(x, [(0, 0), (top, bottom), (left, right), (0, 0)], constant_values=fill)
    for axis, size, spacing in zip((1, 2), kernel, dilation, strict=True):
        x = sliding_window_view(x, (size - 1) * spacing + 1, axis)[..., ::spacing]
    return x[:, :: stride[0], :: stride[1]]


@op
def conv2d(
    x: Estimate,
    weight: Estimate,
    bias: Estimate | None = None,
    *,
    groups: int,
    batch_dim: int = 0,
    height_dim: int = 1,
    width_dim: int = 2,
    channel_dim: int = 3,
    **window: Ints,
) -> Estimate:
    order = [batch_dim, height_dim, width_dim, channel_dim]

    def convolve(image: Array, filters: Array) -> Array:
        patches = _windows(image.transpose(order), filters.shape[2:], fill=0, **window)
        pairs = zip(np.split(patches, groups, 3), np.split(filters, groups), strict=True)
        parts = [np.tensordot(p, f, ([3, 4, 5], [1, 2, 3])) for p, f in pairs]
        return np.concatenate(parts, 3).transpose(np.argsort(order))

    result = _accumulated(convolve, x, weight)
    return OPS["add"](result, bias) if bias else result


@op
def max_pool2d(x: Estimate, ceil_mode: bool, **window: Ints) -> Estimate:
    assert not ceil_mode
    return derive(lambda a: _windows(a, fill=-np.inf, **window).max((4, 5)), x)


@op
def avg_pool2d(x: Estimate, ceil_mode: bool, count_include_pad: bool, **window: Ints) -> Estimate:
    assert not ceil_mode
    counts = _windows(np.ones(x.shape), fill=count_include_pad, **window).sum((4, 5))
    # One rounding more, for the division.
    total = _accumulated(lambda a: _windows(a, fill=0, **window).sum((4, 5)), x)
    return _rounded(lambda a: a / counts, total)


# Composites, which may round after each of their steps


@op
def softmax(x: Estimate, dimension: int) -> Estimate:
    powers = OPS["exp"](OPS["subtract"](x, OPS["max"](x, [dimension], True)))
    return OPS["div"](powers, OPS["sum"](powers, [dimension], True))


def _inverse_root(x: Estimate, epsilon: float) -> Estimate:
    return _approximate(lambda a: (a + epsilon) ** -0.5, x)


@op
def rms_norm(
    x: Estimate, weight: Estimate, *bias: Estimate, normalized_shape: Ints, epsilon: float
) -> Estimate:
    power = OPS["mean"](OPS["multiply"](x, x), range(-len(normalized_shape), 0), True)
    scaled = OPS["multiply"](OPS["multiply"](x, _inverse_root(power, epsilon)), weight)
    return OPS["add"](scaled, *bias) if bias else scaled


@op
def layer_norm(x: Estimate, *affine: Estimate, normalized_shape: Ints, epsilon: float) -> Estimate:
    centred = OPS["subtract"](x, OPS["mean"](x, range(-len(normalized_shape), 0), True))
    return rms_norm(centred, *affine, normalized_shape=normalized_shape, epsilon=epsilon)


@op
def batch_norm_inference(
    x: Estimate, *vectors: Estimate, dimension: int, epsilon: float
) -> Estimate:
    shape = [-1] + [1] * (len(x.shape) - dimension - 1)
    scale, offset, mean, variance = (reshape(vector, shape) for vector in vectors)
    factor = OPS["multiply"](scale, _inverse_root(variance, epsilon))
    shift = OPS["subtract"](offset, OPS["multiply"](mean, factor))
    return OPS["add"](OPS["multiply"](x, factor), shift)


@op
def scaled_dot_product_attention(
    q: Estimate, k: Estimate, v: Estimate, *mask: Estimate, is_causal: bool
) -> Estimate:
    k, v = (derive(lambda a: a.repeat(q.shape[1] // a.shape[1], 1), x) for x in (k, v))
    logits = _rounded(lambda a: a / math.sqrt(q.shape[-1]), matmul(q, k, transpose_b=True))
    if mask:
        logits = OPS["add"](logits, *mask)
    elif is_causal:
        logits = derive(lambda a: np.where(np.tri(*a.shape[-2:]), a, -np.inf), logits)
    return matmul(softmax(logits, -1), v)


# Data movement


@op
def constant(value: Any, dtype: str) -> Estimate:
    return Estimate(dtype, convert(value, dtype))


@op
def arange(
    start: int, end: int, step: int, arange_dimension: int, shape: Ints, dtype: str
) -> Estimate:
    line = np.arange(start, end, step).reshape([-1] + [1] * (len(shape) - arange_dimension - 1))
    return constant(np.broadcast_to(line, shape), dtype)


@op
def reshape(x: Estimate, shape: Ints) -> Estimate:
    return derive(lambda a: a.reshape(shape), x)


@op
def squeeze(x: Estimate, dim: int) -> Estimate:
    return derive(lambda a: a.squeeze(dim), x)


@op
def unsqueeze(x: Estimate, dim: int) -> Estimate:
    return derive(lambda a: np.expand_dims(a, dim), x)


@op
def permute(x: Estimate, permutation: Ints) -> Estimate:
    return derive(lambda a: a.transpose(permutation), x)


@op
def transpose(x: Estimate, dim0: int, dim1: int) -> Estimate:
    return derive(lambda a: a.swapaxes(dim0, dim1), x)


@op
def broadcast(x: Estimate, broadcast_dimensions: Ints) -> Estimate:
    return repeat(x, broadcast_dimensions)


@op
def repeat(x: Estimate, repeat_dimensions: Ints) -> Estimate:
    return derive(lambda a: np.tile(a, repeat_dimensions), x)


@op
def slice_static(x: Estimate, begins: Ints, ends: Ints, step: Ints) -> Estimate:
    return derive(lambda a: a[tuple(map(slice, begins, ends, step))], x)


@op
def index(x: Estimate, dim: int, begin: int, end: int, step: int) -> Estimate:
    return derive(lambda a: a.take(range(begin, end, step), dim), x)


@op
def concat(*parts: Estimate, dim: int) -> Estimate:
    return derive(lambda *arrays: np.concatenate(arrays, dim), *parts)


@op
def pad(x: Estimate, padding: Ints, value: float) -> Estimate:
    widths, fill = np.reshape(padding, (-1, 2)), convert(value, x.dtype)
    return derive(lambda a: np.pad(a, widths, constant_values=fill), x)


@op
def upsample2d(x: Estimate, scale_factor: Ints, mode: str) -> Estimate:
    assert mode == "nearest"
    return derive(lambda a: a.repeat(scale_factor[0], 1).repeat(scale_factor[1], 2), x)


@op
def embedding(indices: Estimate, table: Estimate) -> Estimate:
    return derive(lambda rows, i: rows[np.clip(i, 0, len(rows) - 1)], table, indices)


@op
def gather(x: Estimate, indices: Estimate, dim: int) -> Estimate:
    return derive(lambda a, i: np.take_along_axis(a, i.astype(np.intp), dim), x, indices)


@op
def fill_cache(cache: Estimate, update: Estimate, batch_offset: int) -> Estimate:
    def fill(old: Array, new: Array) -> Array:
        result = old.copy()
        result[batch_offset : batch_offset + len(new), :, : new.shape[2]] = new
        return result

    return derive(fill, cache, update)


@op
def update_cache(
    cache: Estimate, update: Estimate, position: Estimate, batch_offset: int
) -> Estimate:
    def store(old: Array, new: Array, at: Array) -> Array:
        result = old.copy()
        for user, place in enumerate(np.broadcast_to(at, new.shape[2])):
            if place >= 0:
                result[batch_offset + user, :, place] = new[0, :, user]
        return result

    return derive(store, cache, update, position)
