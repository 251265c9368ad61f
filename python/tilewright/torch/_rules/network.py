"""Products, norms and attention. They stay whole, so that the compiler sees them."""

import math
from collections.abc import Sequence
from functools import partial

from .._ttir import Number, Raw, Unsupported, Value, dense_array
from .reductions import moments
from .table import Out, Results, add_rules, at_least_1d, axis_of, rule


def _segments(*operands: Value | None) -> Raw:
    return dense_array("i32", [int(operand is not None) for operand in operands])


def _with_optionals(
    name: str, shape: Sequence[int], *operands: Value | None, **attributes: object
) -> Value:
    first, *rest = (operand for operand in operands if operand is not None)
    return first.move(name, shape, *rest, operandSegmentSizes=_segments(*operands), **attributes)


@rule("mm bmm")
def _product(out: Out, a: Value, b: Value, bias: Value | None = None) -> Value:
    """`F.linear` arrives with its weight transposed by an op of its own."""
    swap = [*range(b.rank - 2), b.rank - 1, b.rank - 2]
    op = b.made_by("permute")
    transposes = op is not None and op.attributes["permutation"] == swap
    operands = [a, op.operands[0] if op and transposes else b]
    name, operands = ("matmul", operands) if bias is None else ("linear", [*operands, bias])
    return out.graph.emit(name, operands, out.shape, out.dtype, transpose_b=transposes)


@rule("addmm")
def _add_product(out: Out, bias: Value, a: Value, b: Value, beta: Number, alpha: Number) -> Value:
    if alpha == beta == 1:
        return _product(out, a, b, bias)
    product = _product(out._replace(dtype=out.wide_dtype), a, b) * alpha
    # A factor of zero hides even a NaN.
    return product if beta == 0 else product + out.wide(bias) * beta


@rule("_softmax")
def _softmax(out: Out, x: Value, dim: int, *_: object) -> Value:
    return at_least_1d(x).apply("softmax", dtype=out.dtype, dimension=axis_of(x, dim))


def _shift(x: Value, axis: int) -> tuple[Value, Value]:
    """The greatest logit, and the logarithm of the weights' sum once that is taken off."""
    top = x.reduce("max", [axis])
    return top, (x - top).apply("exp").reduce("sum", [axis]).apply("log")


@rule("_log_softmax")
def _log_softmax(out: Out, x: Value, dim: int, *_: object) -> Value:
    top, total = _shift(x.widened(), axis_of(x, dim))
    return x.widened() - top - total


def _statistics(out: Out, x: Value, axes: Sequence[int], epsilon: float) -> tuple[Value, Value]:
    """The mean and the inverse deviation, which only a backward pass reads."""
    variance, mean = moments(out, x, axes, 0)
    return mean, (variance + epsilon).apply("rsqrt")


@rule("native_layer_norm")
def _layer_norm(
    out: Out,
    x: Value,
    shape: Sequence[int],
    weight: Value | None,
    bias: Value | None,
    epsilon: float,
) -> Results:
    y = _with_optionals(
        "layer_norm", x.shape, x, weight, bias, normalized_shape=list(shape), epsilon=epsilon
    )
    return y, *_statistics(out, x, range(x.rank - len(shape), x.rank), epsilon)


def recognise_rms_norm(product: Value) -> Value:
    """Models and PyTorch alike spell it `x * rsqrt(mean(x * x, -1) + epsilon)`."""
    assert product.op
    x, factor = product.op.operands
    root = factor.made_by("rsqrt")
    total = root and root.operands[0].made_by("add")
    mean = total and total.operands[0].made_by("mean")
    square = mean and mean.operands[0].made_by("multiply")
    if (
        not (total and mean and square)
        or square.operands != (x, x)
        or mean.attributes["dim_arg"] != [x.rank - 1]
        or total.operands[1].number is None
        or (product.shape, product.dtype) != (x.shape, x.dtype)
    ):
        return product
    attributes = {"normalized_shape": [x.shape[-1]], "epsilon": total.operands[1].number}
    return _with_optionals("rms_norm", x.shape, x, None, None, **attributes)


@rule("native_group_norm")
def _group_norm(
    out: Out,
    x: Value,
    weight: Value | None,
    bias: Value | None,
    samples: int,
    channels: int,
    pixels: int,
    groups: int,
    epsilon: float,
) -> Results:
    x = x.reshape([samples, channels, pixels])
    attributes = {"num_groups": groups, "epsilon": epsilon, "channel_dim": 1}
    y = _with_optionals("group_norm", x.shape, x, None, weight, bias, **attributes)
    grouped = x.reshape([samples, groups, channels // groups, pixels])
    return y, *_statistics(out, grouped, [2, 3], epsilon)


def _batch_norm(
    out: Out,
    x: Value,
    weight: Value | None,
    bias: Value | None,
    mean: Value | None,
    variance: Value | None,
    training: bool,
    momentum: float,
    epsilon: float,
) -> Results:
    """Gives the result, the batch's statistics, and the new running ones."""
    running = [mean, variance]
    if training:
        count = x.size // x.shape[1]
        variance, mean = (
            each.reshape([x.shape[1]]) for each in moments(out, x, [0, *range(2, x.rank)], 0)
        )
        unbiased = variance * (count / (count - 1) if count > 1 else math.nan)
        running = [
            old and old.widened() * (1 - momentum) + new * momentum
            for old, new in zip(running, (mean, unbiased), strict=True)
        ]
    assert mean and variance
    weight = weight or out.graph.full(1, x.dtype, mean.shape)
    bias = bias or out.graph.full(0, x.dtype, mean.shape)
    y = x.move(
        "batch_norm_inference", x.shape, weight, bias, mean, variance, epsilon=epsilon, dimension=1
    )
    return y, mean, (variance.widened() + epsilon).apply("rsqrt"), *running


add_rules(
    {
        "_native_batch_norm_legit_functional": _batch_norm,
        "_native_batch_norm_legit.no_stats": lambda out, x, weight, bias, *rest: _batch_norm(
            out, x, weight, bias, None, None, *rest
        ),
        "_native_batch_norm_legit_no_training": lambda out, x, weight, bias, mean, var, *rest: (
            _batch_norm(out, x, weight, bias, mean, var, False, *rest)
        ),
    }
)


def _as_visibility(mask: Value) -> Value:
    """PyTorch has turned a boolean mask into zeros and infinities."""
    op = mask.made_by("where")
    if op and [operand.number for operand in op.operands[1:]] == [0, -math.inf]:
        return op.operands[0]
    return mask


@rule("_scaled_dot_product_flash_attention_for_cpu")
def _attention(
    out: Out,
    query: Value,
    key: Value,
    value: Value,
    dropout: float,
    is_causal: bool,
    mask: Value | None,
    scale: float | None,
) -> Results:
    if dropout:
        raise Unsupported("it draws random numbers")
    batch, heads, queries, depth = query.shape
    keys = key.shape[2]
    scale = depth**-0.5 if scale is None else scale
    iota = out.graph.iota
    causal = iota(queries).along(0, 2).test("ge", iota(keys)) if is_causal else None
    seen = mask and _as_visibility(mask)
    if causal and (mask or queries != keys):
        seen = causal.choose(mask, -math.inf) if mask else causal
    seen = seen and seen.with_rank(4)
    attributes = {"is_causal": is_causal and seen is None, "scale": scale}
    attend = partial(_with_optionals, "scaled_dot_product_attention", out.shape, **attributes)
    result = attend(query, key, value, seen, None)

    # The logarithm of each row's total, which only a backward pass reads.
    grouped = query.reshape([batch, key.shape[1], heads // key.shape[1] * queries, depth])
    shape = [*grouped.shape[:3], keys]
    logits = out.graph.emit("matmul", [grouped, key], shape, out.wide_dtype, transpose_b=True)
    logits = logits.reshape([batch, heads, queries, keys]) * scale
    logits = logits + mask.to(logits.dtype) if mask else logits
    top, total = _shift(causal.choose(logits, -math.inf) if causal else logits, 3)
    return result, top.test("eq", -math.inf).choose(0, top + total)
