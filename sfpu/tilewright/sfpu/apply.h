// Maps each function to its vector code, and runs that over a tile.
#pragma once

#include "tilewright/sfpu/exponential.h"
#include "tilewright/sfpu/lanes.h"
#include "tilewright/sfpu/product.h"
#include "tilewright/sfpu/trigonometry.h"
#include "tilewright/sfpu/typecast.h"

#define TW_CASE(name, ...)                                                     \
  if constexpr (O == Op::name) {                                               \
    return __VA_ARGS__;                                                        \
  }

namespace tw::detail {

sfpi_inline vFloat floatRelu(vFloat x) {
  v_if(hasSign(x)) {
    v_and(upperHalf<kSignBit | kInfinity>() - asInt(x) >= 0);
    x = 0.0f;
  }
  v_endif;
  return x;
}

/// By the hardware's order, in which only a positive NaN wins.
sfpi_inline vFloat plainMax(vFloat x, vFloat y) {
  vec_min_max(x, y);
  return y;
}

sfpi_inline vFloat floatSign(vFloat x) {
  vFloat size = 1.0f;
  v_if(magnitude(x) == 0) { size = 0.0f; }
  v_endif;
  return passNan(setsgn(size, x), x);
}

/// For a function that keeps its argument's sign, so that zero does too.
sfpi_inline vFloat withSignOf(Operand argument, vFloat result) {
  return setsgn(result, argument.value());
}

template <Op O, class First>
sfpi_inline vFloat floatFunction(First a, Operand b) {
  TW_CASE(sqrt, squareRoot(a));
  TW_CASE(rsqrt, inverseSquareRoot(a));
  TW_CASE(gelu, withSignOf(a, gaussianErrorUnit(a)));
  TW_CASE(sin, sineOrCosine<false>(a));
  TW_CASE(cos, sineOrCosine<true>(a));
  TW_CASE(div, divide(a, b));
  TW_CASE(pow, floatPower(a, b));
  TW_CASE(remainder, floatRemainder(a, b));
  vFloat x = a.value();
  TW_CASE(exp, passNan(scaledExp(x), x));
  TW_CASE(expm1, withSignOf(a, passNan(expMinusOne(x), x)));
  TW_CASE(log, logarithm(x));
  TW_CASE(log1p, withSignOf(a, logOnePlus(x)));
  TW_CASE(recip, reciprocal(x));
  TW_CASE(sigmoid, passNan(timesSigmoid(1.0f, x), x));
  TW_CASE(tanh, hyperbolicTangent(x));
  TW_CASE(gelu_tanh, withSignOf(a, geluTanh(x)));
  TW_CASE(silu, withSignOf(a, timesSigmoid(x, x)));
  TW_CASE(erf, errorFunction(x));
  TW_CASE(floor, roundDown(x));
  TW_CASE(ceil, flipSign(roundDown(flipSign(x))));
  TW_CASE(round, roundToEven(x));
  TW_CASE(round_to_f16, roundToF16(x));
  TW_CASE(finish_product, infinityToNan(x));
  TW_CASE(negative, flipSign(x));
  TW_CASE(abs, absolute(x));
  TW_CASE(relu, floatRelu(x));
  TW_CASE(plain_relu, plainMax(x, 0.0f));
  TW_CASE(sign, floatSign(x));
  TW_CASE(add, signedSum(x, b.value()));
  TW_CASE(sub, signedSum(x, flipSign(b.value())));
  TW_CASE(mul, signedProduct(x, b.value()));
  TW_CASE(plain_add, x + b.value());
  TW_CASE(plain_sub, x - b.value());
  TW_CASE(plain_mul, x * b.value());
  TW_CASE(plain_max, plainMax(x, b.value()));
}

template <Type T> sfpi_inline vInt integerSign(vInt x) {
  vInt result = isNonZero(x);
  if constexpr (T == I32) {
    v_if(x < 0) { result = -1; }
    v_endif;
  }
  return result;
}

template <Op O, Type T> sfpi_inline vInt integerFunction(Operand a, Operand b) {
  TW_CASE(negative, negate(a.bits()));
  TW_CASE(abs, integerMagnitude<T>(a.bits()));
  TW_CASE(relu, extreme<true, T>(a.bits(), 0));
  TW_CASE(sign, integerSign<T>(a.bits()));
  TW_CASE(bitwise_not, ~a.bits());
  TW_CASE(logical_not, a.bits() ^ 1);
  TW_CASE(add, a.bits() + b.bits());
  TW_CASE(sub, a.bits() - b.bits());
  TW_CASE(mul, multiply(a.bits(), b.bits()));
  TW_CASE(div, integerQuotient<T>(a, b));
  TW_CASE(pow, integerPower<T>(a, b));
  TW_CASE(remainder, integerRemainder<T>(a, b));
  TW_CASE(shift_left, shiftOut<true>(a.bits(), b.bits()));
  TW_CASE(shift_right, shiftDown<T>(a.bits(), b.bits()));
  TW_CASE(shift_right_logical, shiftDown<U32>(a.bits(), b.bits()));
  TW_CASE(bitwise_and, a.bits() & b.bits());
  TW_CASE(bitwise_or, a.bits() | b.bits());
  TW_CASE(bitwise_xor, a.bits() ^ b.bits());
}

sfpi_inline vInt choose(vInt condition, vInt ifTrue, vInt ifFalse) {
  v_if(condition != 0) { ifFalse = ifTrue; }
  v_endif;
  return ifFalse;
}

template <Op O, Type T, int Variant, class First>
sfpi_inline vInt elementwise(First a, Operand b, Operand c) {
  if constexpr (O == Op::where) {
    return choose(a.bits(), b.bits(), c.bits());
  } else if constexpr (O == Op::typecast) {
    return convert<T, Type(Variant)>(a.bits());
  } else if constexpr (O == Op::encode) {
    return a.bits();
  } else if constexpr (O == Op::move) {
    return b.bits();
  } else if constexpr (isComparison(O)) {
    return compare<O, T>(a.bits(), b.bits());
  } else if constexpr (O == Op::max || O == Op::min) {
    return extreme<O == Op::max, T>(a.bits(), b.bits());
  } else if constexpr (O == Op::erf && T == BF16) {
    return asInt(errorFunctionOfBf16(a.value()));
  } else if constexpr (O == Op::gelu && T == BF16) {
    return asInt(withSignOf(a, gaussianErrorUnitOfBf16(a.value())));
  } else if constexpr (isFloat(T)) {
    return asInt(floatFunction<O>(a, b));
  } else {
    return integerFunction<O, T>(a, b);
  }
}

/// Whether a step's result must be rounded.
template <class Step>
constexpr bool kRounds =
    Step::kFunction.resultType() == BF16 && Step::kFunction.op != Op::encode;

template <class First, class... Rest, class Round>
sfpi_inline vInt takeSteps(vInt x, const Round &round, uint32_t a, uint32_t b,
                           uint32_t c) {
  constexpr Function f = First::kFunction;
  vInt y = elementwise<f.op, f.type, f.variant>(Held{x}, {a}, {});
  if constexpr (kRounds<First>) {
    y = round(y);
  }
  if constexpr (sizeof...(Rest) == 0) {
    return y;
  } else if constexpr (countOthers(f.op) != 0) {
    return takeSteps<Rest...>(y, round, b, c, 0);
  } else {
    return takeSteps<Rest...>(y, round, a, b, c);
  }
}

template <class First, class... Rest>
sfpi_inline void applyChain(uint32_t to, uint32_t slot, uint32_t a, uint32_t b,
                            uint32_t c, Part part) {
  if constexpr (First::kFunction.op == Op::move && sizeof...(Rest) != 0) {
    applyChain<Rest...>(to, a, b, c, 0, part);
  } else {
    constexpr Op kOps[] = {First::kFunction.op, Rest::kFunction.op...};
    constexpr Op kLast = kOps[sizeof...(Rest)];
    const Rounding<(kRounds<First> || ... || kRounds<Rest>) ? BF16 : F32> round;
    TW_EACH_VECTOR(part) {
      store<kLast == Op::encode ? kUpperHalfMode : kDstMode>(
          to * kVectorsPerTile,
          takeSteps<First, Rest...>(Operand{slot}.bits(), round, a, b, c));
    }
  }
}

/// Takes the arguments of the public function, padded with zeros.
template <Op O, Type T, int Variant>
sfpi_inline void apply(uint32_t a, uint32_t b, uint32_t c, uint32_t d,
                       Part part) {
  if constexpr (O == Op::fill) {
    vInt value = roundTo<T>(vInt(b));
    TW_EACH_VECTOR(part) { store(a * kVectorsPerTile, value); }
  } else if constexpr (O != Op::move && Function{O, T, Variant}.isStep()) {
    applyChain<Step<O, T, Variant>>(a, a, b, 0, 0, part);
  } else if constexpr (O == Op::exp_below) {
    const FallingPower power(c);
    TW_EACH_VECTOR(part) {
      store(a * kVectorsPerTile,
            asInt(power(Operand{a}.value() - Operand{b}.value())));
    }
  } else if constexpr (O >= Op::mask) {
    TW_CASE(flag_rows, flagRows<Variant != 0>(a, b, c, part));
    TW_CASE(flag_columns, flagColumns<Variant != 0>(a, b, c));
    TW_CASE(matmul, multiplyTiles(a, b, c));
    TW_CASE(mask, maskTile<T>(a, b < 32 ? b : 32, c < 32 ? c : 32, d, part));
    TW_CASE(mask_band, maskBand(a, b, c, d, part));
    TW_CASE(broadcast_row, broadcastRow(a, part));
    TW_CASE(broadcast_column, broadcastColumn(a, part));
    TW_CASE(reduce_rows, reduceRows<T, Reduce(Variant)>(a));
    TW_CASE(reduce_columns, reduceColumns<T, Reduce(Variant)>(a, part));
  } else {
    constexpr Type kResult = Function{O, T, Variant}.resultType();
    TW_EACH_VECTOR(part) {
      vInt result = elementwise<O, T, Variant>(Operand{a}, {b}, {c});
      store(a * kVectorsPerTile, roundTo<kResult>(result));
    }
  }
}

} // namespace tw::detail

#undef TW_CASE
