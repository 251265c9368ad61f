// Comparisons, exact for every type. Results are 0 or 1.
#pragma once

#include "tilewright/sfpu/vector.h"

namespace tw::detail {

/// Orders floats as signed integers, with -0 equal to +0.
sfpi_inline vInt orderKey(vInt x) {
  vInt key = magnitude(asFloat(x));
  v_if(x < 0) { key = negate(key); }
  v_endif;
  return key;
}

/// Negative where a < b, if neither is NaN.
template <Type T> sfpi_inline vInt signOfLess(vInt a, vInt b) {
  if constexpr (isFloat(T)) {
    return signOfLess<I32>(orderKey(a), orderKey(b));
  } else {
    // The difference can overflow only if the top bits differ.
    vInt result = a - b;
    v_if((a ^ b) < 0) { result = T == U32 ? b : a; }
    v_endif;
    return result;
  }
}

sfpi_inline vInt isNonZero(vInt x) { return shiftRight(x | negate(x), 31); }

template <Op O, Type T> sfpi_inline vInt compareOrdered(vInt a, vInt b) {
  if constexpr (O == Op::lt) {
    return shiftRight(signOfLess<T>(a, b), 31);
  } else if constexpr (O == Op::ge) {
    return shiftRight(~signOfLess<T>(a, b), 31);
  } else if constexpr (O == Op::gt) {
    return compareOrdered<Op::lt, T>(b, a);
  } else if constexpr (O == Op::le) {
    return compareOrdered<Op::ge, T>(b, a);
  } else if constexpr (O == Op::eq) {
    return compareOrdered<Op::ne, T>(a, b) ^ 1;
  } else if constexpr (isFloat(T)) {
    return isNonZero(orderKey(a) ^ orderKey(b));
  } else {
    return isNonZero(a ^ b);
  }
}

template <Op O, Type T> sfpi_inline vInt compare(vInt a, vInt b) {
  vInt result = compareOrdered<O, T>(a, b);
  if constexpr (isFloat(T)) {
    v_if(isNan(asFloat(a)) || isNan(asFloat(b))) { result = int(O == Op::ne); }
    v_endif;
  }
  return result;
}

/// The larger or smaller operand, or NaN if either is.
template <bool Larger, Type T> sfpi_inline vInt extreme(vInt a, vInt b) {
  if constexpr (isFloat(T)) {
    // The hardware's order has NaNs at the two ends, by their sign.
    vFloat low = asFloat(a);
    vFloat high = asFloat(b);
    vec_min_max(low, high);
    vFloat winner = Larger ? high : low;
    return asInt(passNan(winner, Larger ? low : high));
  } else {
    vInt less = Larger ? signOfLess<T>(a, b) : signOfLess<T>(b, a);
    v_if(less < 0) { a = b; }
    v_endif;
    return a;
  }
}

} // namespace tw::detail
