// Conversions between types. The caller rounds a BF16 result.
#pragma once

#include "tilewright/sfpu/integer.h"

namespace tw::detail {

template <Type To> sfpi_inline vFloat unsignedToFloat(vInt x) {
  if constexpr (To == BF16) {
    // Bits that f32 would round off only mark the value as inexact, so that
    // it is rounded once.
    v_if(shiftRight(x, 24) != 0) { x = (x | ((x & 0xff) + 0xff)) & ~0xff; }
    v_endif;
  }
  // The hardware converts a sign and 31 bits.
  vFloat result = int32_to_float(x, 0);
  v_if(x < 0) { result = int32_to_float(shiftRight(x, 1) | (x & 1), 0) * 2.0f; }
  v_endif;
  return result;
}

template <Type To> sfpi_inline vInt floatToInteger(vFloat x) {
  vInt exponent = exexp(x);
  vInt result = shiftBy(exman8(x), exponent - 23);
  v_if(exponent < 0) { result = 0; }
  v_endif;
  if constexpr (To == I32) {
    v_if(hasSign(x)) { result = negate(result); }
    v_endif;
    v_if(exponent >= 31) { result = shiftRight(asInt(x), 31) + INT32_MAX; }
    v_endif;
  } else {
    v_if(exponent >= 32) { result = -1; }
    v_endif;
    v_if(hasSign(x)) { result = 0; }
    v_endif;
  }
  v_if(isNan(x)) { result = 0; }
  v_endif;
  return result;
}

/// The nearest f16, with ties to even, as an f32.
sfpi_inline vFloat roundToF16(vFloat x) {
  // An f16 has 13 bits fewer, and more than that if it is denormal.
  vInt bits = magnitude(x);
  vInt odd = shiftRight(bits << 18, 31);
  vFloat result = asFloat(shiftRight(bits + odd + 0xfff, 13) << 13);
  v_if(exexp(result) >= 16) { result = infinity(); }
  v_endif;
  v_if(exexp(x) < -14) {
    vInt dropped = vInt(-1) - exexp(x);
    vInt significand = exman8(x);
    vInt half = shiftBy(vInt(1), dropped - 1);
    odd = shiftBy(significand, negate(dropped)) & 1;
    vInt units = shiftBy(significand + half + odd - 1, negate(dropped));
    result = int32_to_float(units, 0) * 0x1p-24f;
  }
  v_endif;
  v_if(exexp(x) < -25) { result = 0.0f; }
  v_endif;
  return passNan(setsgn(result, x), x);
}

template <Type From, Type To> sfpi_inline vInt convert(vInt x) {
  if constexpr (To == Bool) {
    return isNonZero(isFloat(From) ? x << 1 : x);
  } else if constexpr (isFloat(From) == isFloat(To)) {
    return x;
  } else if constexpr (isFloat(From)) {
    return floatToInteger<To>(asFloat(x));
  } else if constexpr (From == I32) {
    return asInt(setsgn(unsignedToFloat<To>(integerMagnitude<I32>(x)), x));
  } else {
    return asInt(unsignedToFloat<To>(x));
  }
}

} // namespace tw::detail
