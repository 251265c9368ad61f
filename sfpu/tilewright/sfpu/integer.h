// Integer arithmetic modulo 2^32. The SFPU only adds and shifts, so the rest
// goes bit by bit.
#pragma once

#include "tilewright/sfpu/compare.h"

namespace tw::detail {

sfpi_inline vInt multiply(vInt a, vInt b) {
  vInt product = 0;
  TW_NO_UNROLL
  for (int bit = 0; bit < 32; bit++) {
    product = product << 1;
    v_if(b < 0) { product = product + a; }
    v_endif;
    b = b << 1;
  }
  return product;
}

/// The hardware would take the count modulo 32.
template <bool Left> sfpi_inline vInt shiftOut(vInt x, vInt count) {
  vInt result = shiftBy(x, Left ? count : negate(count));
  v_if(shiftRight(count, 5) != 0) { result = 0; }
  v_endif;
  return result;
}

/// A negative number is inverted around the shift, which fills it with ones.
template <Type T> sfpi_inline vInt shiftDown(vInt x, vInt count) {
  if constexpr (T == I32) {
    vInt sign = negate(shiftRight(x, 31));
    return shiftOut<false>(x ^ sign, count) ^ sign;
  } else {
    return shiftOut<false>(x, count);
  }
}

template <Type T> sfpi_inline vInt integerMagnitude(vInt x) {
  if constexpr (T == I32) {
    v_if(x < 0) { x = negate(x); }
    v_endif;
  }
  return x;
}

struct Division {
  vInt quotient;
  vInt remainder;
};

/// Divides magnitudes. As in NumPy, division by zero gives zeros.
template <Type T> sfpi_inline Division divideMagnitudes(Operand a, Operand b) {
  // The dividend leaves at the top as the quotient enters at the bottom.
  vInt bits = integerMagnitude<T>(a.bits());
  vInt divisor = integerMagnitude<T>(b.bits());
  v_if(divisor == 0) {
    bits = 0;
    divisor = 1;
  }
  v_endif;
  vInt rest = 0;
  TW_NO_UNROLL
  for (int bit = 0; bit < 32; bit++) {
    rest = (rest << 1) | shiftRight(bits, 31);
    bits = bits << 1;
    vInt less = signOfLess<U32>(rest, divisor);
    v_if(less >= 0) {
      rest = rest - divisor;
      bits = bits + 1;
    }
    v_endif;
  }
  return {bits, rest};
}

/// Rounds toward zero.
template <Type T> sfpi_inline vInt integerQuotient(Operand a, Operand b) {
  vInt result = divideMagnitudes<T>(a, b).quotient;
  if constexpr (T == I32) {
    v_if((a.bits() ^ b.bits()) < 0) { result = negate(result); }
    v_endif;
  }
  return result;
}

/// Has the sign of the divisor.
template <Type T> sfpi_inline vInt integerRemainder(Operand a, Operand b) {
  vInt result = divideMagnitudes<T>(a, b).remainder;
  if constexpr (T == I32) {
    v_if(a.bits() < 0) { result = negate(result); }
    v_endif;
    vInt divisor = b.bits();
    v_if(result != 0 && (result ^ divisor) < 0) { result = result + divisor; }
    v_endif;
  }
  return result;
}

/// A negative exponent gives the exact power, rounded toward zero.
template <Type T> sfpi_inline vInt integerPower(Operand a, Operand b) {
  vInt result = 1;
  vInt exponent = b.bits();
  TW_NO_UNROLL
  for (int bit = 0; bit < 32; bit++) {
    result = multiply(result, result);
    vInt factor = a.bits();
    v_if(exponent >= 0) { factor = 1; }
    v_endif;
    result = multiply(result, factor);
    exponent = exponent << 1;
  }
  if constexpr (T == I32) {
    vInt size = integerMagnitude<I32>(a.bits());
    v_if(b.bits() < 0 && size != 1) { result = 0; }
    v_endif;
  }
  return result;
}

} // namespace tw::detail
