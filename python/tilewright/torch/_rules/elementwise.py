"""Ops on each element."""

import math
from collections.abc import Callable
from functools import partial

import torch
import torch._inductor.inductor_prims  # It defines prims.fma.

from .._ttir import Number, Operand, Value
from .network import recognise_rms_norm
from .table import RULES, Out, add_rules, prims, rule

# TTIR's ops, and those of ATen that are the same once their operands have the result's type.
_SAME = {
    **{
        name: name
        for name in """abs acos asin asinh atan atan2 bitwise_not ceil cos erf erfc exp exp2 expm1
        floor log log1p maximum minimum neg reciprocal relu round rsqrt sigmoid silu sin sqrt tan
        tanh trunc""".split()
    },
    **{
        name: f"{name}.Tensor,Scalar,Scalar_Tensor"
        for name in ("bitwise_and", "bitwise_or", "bitwise_xor")
    },
    **{
        name: f"bitwise_{side}_shift.Tensor,Tensor_Scalar,Scalar_Tensor {operator}.Tensor,Scalar"
        for name, side, operator in [
            ("logical_left_shift", "left", "__lshift__"),
            ("right_shift", "right", "__rshift__"),
        ]
    },
}


def _same(name: str, out: Out, x: Operand, *others: Operand) -> Value:
    return out.typed(x).apply(name, *map(out.typed, others))


def _compare(name: str, out: Out, x: Value, y: Operand) -> Value:
    def stand_in(operand: Operand) -> torch.Tensor | Number:
        if isinstance(operand, Value):
            return torch.empty([1] * min(operand.rank, 1), dtype=operand.dtype)
        return operand

    dtype = torch.result_type(stand_in(x), stand_in(y))
    return x.to(dtype).test(name, out.typed(y, dtype))


def _logical(name: str, out: Out, *operands: Value) -> Value:
    return _same(name, out._replace(dtype=torch.bool), *operands)


add_rules({names: partial(_same, name) for name, names in _SAME.items()})
add_rules(
    {f"{name}.Tensor,Scalar": partial(_compare, name) for name in "eq ne lt le gt ge".split()}
)
add_rules(
    {f"logical_{kind}": partial(_logical, f"logical_{kind}") for kind in "and or xor not".split()}
)


def _bits(x: Value) -> Value:
    return x.apply(
        "bitcast_convert", dtype=torch.int64 if x.dtype == torch.float64 else torch.int32
    )


def _has_sign(x: Value) -> Value:
    return (_bits(x.widened()) if x.is_float else x.to(torch.int64)) < 0


def _with_sign_of(x: Value, signed: Value) -> Value:
    return _has_sign(signed).choose(-abs(x), abs(x))


def _log2(x: Value) -> Value:
    """Exact for a power of two, as code that takes its floor expects."""
    near = x.apply("log") * (1 / math.log(2))
    fraction = _bits(x) & round(1 / torch.finfo(x.dtype).eps) - 1
    return fraction.test("eq", 0).choose(near.apply("round"), near)


def _half_exp(x: Value) -> Value:
    """e^|x| / 2, which is finite for a little longer than e^|x|."""
    root = (abs(x) * 0.5).apply("exp")
    return root * 0.5 * root


def _sinh(x: Value) -> Value:
    grown = abs(x).apply("expm1")
    near = (grown + grown / (grown + 1)) * 0.5
    return _with_sign_of((abs(x) > 20).choose(_half_exp(x), near), x)


def _acosh(x: Value) -> Value:
    excess = x - 1
    near = (excess + (excess * (x + 1)).apply("sqrt")).apply("log1p")
    return (x < 1).choose(math.nan, (x > 1e9).choose(x.apply("log") + math.log(2), near))


def _hypot(x: Value, y: Value) -> Value:
    long, short = abs(x).apply("maximum", abs(y)), abs(x).apply("minimum", abs(y))
    ratio = long.test("eq", 0).choose(0, short / long)
    is_infinite = abs(x).test("eq", math.inf) | abs(y).test("eq", math.inf)
    return is_infinite.choose(math.inf, long * (ratio * ratio + 1).apply("sqrt"))


def _formula(function: Callable[..., Value], out: Out, *operands: Operand) -> Value:
    return function(*map(out.wide, operands))


_FORMULAS: dict[str, Callable[..., Value]] = {
    "acosh": _acosh,
    "atanh": lambda x: (x.apply("log1p") - (-x).apply("log1p")) * 0.5,
    "copysign.Tensor,Scalar": _with_sign_of,
    "cosh": lambda x: _half_exp(x) + _half_exp(x).apply("reciprocal") * 0.25,
    "elu": lambda x, alpha, scale, inner: (
        (x > 0).choose(x, (x * inner).apply("expm1") * alpha) * scale
    ),
    "fmax": lambda x, y: (x.test("ne", x) | (y > x)).choose(y, x),
    "fmin": lambda x, y: (x.test("ne", x) | (y < x)).choose(y, x),
    "hypot": _hypot,
    "ldexp.Tensor": lambda x, y: x * y.apply("exp2"),
    "leaky_relu": lambda x, slope: (x > 0).choose(x, x * slope),
    "log10": lambda x: x.apply("log") / math.log(10),
    "log2": _log2,
    "sinh": _sinh,
}
add_rules({names: partial(_formula, function) for names, function in _FORMULAS.items()})
add_rules(
    {
        "gelu": lambda out, x, approximate: x.apply("gelu", approximate=approximate),
        "isinf": lambda out, x: abs(x).test("eq", math.inf) if x.is_float else out.typed(False),
        "isnan": lambda out, x: x.test("ne", x),
        # TTIR's own keeps a NaN, for which PyTorch gives 0.
        "sign": lambda out, x: x if x.dtype == torch.bool else out.typed(x > 0) - out.typed(x < 0),
        "signbit": lambda out, x: _has_sign(x),
        "where.self": lambda out, test, x, y: test.choose(out.typed(x), out.typed(y)),
    }
)


@rule("_to_copy")
def convert(out: Out, x: Value, *_: object) -> Value:
    # TTIR saturates, where PyTorch wraps by way of a wider integer.
    if x.is_float and out.dtype in (torch.int8, torch.uint8, torch.int16, torch.uint16):
        x = x.to(torch.int32)
    return out.typed(x)


RULES[prims.convert_element_type.default] = convert
RULES[prims.fma.default] = partial(_formula, lambda x, y, addend: x * y + addend)


@rule("round.decimals")
def _round(out: Out, x: Value, decimals: int) -> Value:
    x, scale = x.widened(), 10.0 ** abs(decimals)
    return (
        (x / scale).apply("round") * scale if decimals < 0 else (x * scale).apply("round") / scale
    )


@rule("clamp clamp.Tensor hardtanh")
def _clamp(out: Out, x: Value, low: Operand | None, high: Operand | None) -> Value:
    x = out.typed(x)
    x = x if low is None else x.apply("maximum", out.typed(low))
    return x if high is None else x.apply("minimum", out.typed(high))


def _arithmetic(name: str, out: Out, x: Operand, y: Operand) -> Value:
    """A 16-bit float meets a number in f32, unless its own type holds the number."""

    def convert(operand: Operand) -> Value:
        if isinstance(operand, float | int) and out.dtype in (torch.bfloat16, torch.float16):
            is_held = torch.tensor(float(operand), dtype=out.dtype).item() == operand
            return out.typed(operand) if is_held else out.wide(operand)
        if isinstance(operand, Value) and operand.rank == 0 and operand.dtype != out.dtype:
            return operand.to(out.wide_dtype)
        return out.typed(operand)

    return convert(x).apply(name, convert(y), dtype=out.dtype)


def _scaled(name: str, out: Out, x: Operand, y: Operand, alpha: Number) -> Value:
    if alpha == 1:
        return _arithmetic(name, out, x, y)
    return out.wide(x).apply(name, out.wide(y) * alpha)


rule("add.Tensor,Scalar")(partial(_scaled, "add"))
rule("sub.Tensor,Scalar")(partial(_scaled, "subtract"))


@rule("mul.Tensor,Scalar")
def _multiply(out: Out, x: Operand, y: Operand) -> Value:
    return recognise_rms_norm(_arithmetic("multiply", out, x, y))


def _divisor(out: Out, operand: Operand) -> Value:
    y = out.wide(operand)
    if not y.is_float and not y.number:
        out.graph.require(
            operand if isinstance(operand, Value) else y,
            lambda divisors: divisors != 0,
            lambda _, place: ZeroDivisionError(f"an integer is divided by zero at {place}"),
        )
    return y


@rule("remainder.Tensor,Scalar,Scalar_Tensor")
def _remainder(out: Out, x: Operand, y: Operand) -> Value:
    return out.wide(x).apply("remainder", _divisor(out, y))


@rule("fmod.Tensor,Scalar")
def _fmod(out: Out, dividend: Operand, divisor: Operand) -> Value:
    x, y = out.wide(dividend), _divisor(out, divisor)
    return _with_sign_of(abs(x).apply("remainder", abs(y)), x) if x.is_float else x - x / y * y


@rule("div.Tensor,Scalar,Tensor_mode,Scalar_mode")
def _divide(out: Out, dividend: Operand, divisor: Operand, rounding: str | None = None) -> Value:
    if rounding is None:
        return _arithmetic("div", out, dividend, divisor)
    x, y = out.wide(dividend), _divisor(out, divisor)
    if rounding == "trunc":
        return out.typed(x / y).apply("trunc")
    rest = _fmod(out, dividend, divisor)
    overshoots = (rest.test("ne", 0) & (rest < 0).test("ne", y < 0)).to(x.dtype)
    if not x.is_float:
        return x / y - overshoots
    # Flooring x / y would be wrong where that rounds up to a whole number.
    whole = ((x - rest) / y - overshoots).apply("round")
    return y.test("eq", 0).choose(x / y, _with_sign_of(whole, x / y))


rule("floor_divide")(partial(_divide, rounding="floor"))

# PyTorch computes these powers so, which is also faster and more exact.
_POWERS: dict[Number, Callable[[Value], Value]] = {
    1: lambda x: x,
    2: lambda x: x * x,
    3: lambda x: x * x * x,
    0.5: lambda x: x.apply("sqrt"),
    -0.5: lambda x: x.apply("rsqrt"),
    -1: lambda x: x.apply("reciprocal"),
    -2: lambda x: (x * x).apply("reciprocal"),
}


@rule("pow.Tensor_Tensor,Tensor_Scalar,Scalar")
def _power(out: Out, x: Operand, y: Operand) -> Value:
    if not isinstance(y, Value) and y in _POWERS:
        return _POWERS[y](out.wide(x))
    return _arithmetic("pow", out, x, y)
