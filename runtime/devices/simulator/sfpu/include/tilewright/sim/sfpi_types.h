// sfpi's vector types on the host's SIMD unit, with the SFPU's semantics.
//
// A multiply-add rounds twice. The hardware keeps two or three more bits of the
// product, but not all, so code that needs a fused one fails here as well.
#pragma once

#include "tilewright/sim/sfpu.h"

#pragma clang diagnostic ignored "-Wpsabi"

#ifndef sfpi_inline
#define sfpi_inline [[gnu::always_inline]] inline
#endif

namespace sfpi {
namespace host {

using Words = uint32_t __attribute__((ext_vector_type(32), aligned(4)));
using Ints = int32_t __attribute__((ext_vector_type(32), aligned(4)));
using Floats = float __attribute__((ext_vector_type(32), aligned(4)));

constexpr uint32_t kSign = 0x80000000;
constexpr uint32_t kExponent = 0x7f800000;
constexpr uint32_t kMantissa = 0x007fffff;

/// A register's bits, which become any vector type.
struct Register {
  Words words;
};

sfpi_inline Words &enabled() {
  return *reinterpret_cast<Words *>(twSfpuState()->enabled);
}

sfpi_inline Words blend(Words mask, Words ifSet, Words ifClear) {
  return Ints(mask) < 0 ? ifSet : ifClear;
}

/// The runtime has the host flush denormals. This also turns -0 into +0.
sfpi_inline Register arithmetic(Floats x) { return {Words(x + 0.0f)}; }

/// The lanes in which a condition holds.
struct Condition {
  Words mask;

  sfpi_inline Condition operator&&(Condition b) const {
    return {mask & b.mask};
  }
  sfpi_inline Condition operator||(Condition b) const {
    return {mask | b.mask};
  }
  sfpi_inline Condition operator!() const { return {~mask}; }
};

/// The hardware compares by testing the sign and the bits of a difference.
struct Difference {
  Words words;

  sfpi_inline Condition operator<(int) const {
    return {Words(Ints(words) < 0)};
  }
  sfpi_inline Condition operator>(int) const {
    return {Words(Ints(words) > 0)};
  }
  sfpi_inline Condition operator<=(int) const { return !(*this > 0); }
  sfpi_inline Condition operator>=(int) const { return !(*this < 0); }
  sfpi_inline Condition operator==(int) const { return {Words(words == 0)}; }
  sfpi_inline Condition operator!=(int) const { return !(*this == 0); }
};

#define TW_SFPI_COMPARISONS(X) X(==) X(!=) X(<) X(<=) X(>) X(>=)

struct Vector {
  Words words = 0;

  sfpi_inline Register get() const { return {words}; }
  sfpi_inline void assign(Words value) {
    words = blend(enabled(), value, words);
  }
};

/// Any integer operand.
struct Integer : Vector {
  sfpi_inline Integer() = default;
  sfpi_inline Integer(Register r) : Vector{r.words} {}
  sfpi_inline Integer(int x) : Vector{Words(uint32_t(x))} {}
  sfpi_inline Integer(unsigned x) : Vector{Words(x)} {}
  sfpi_inline Integer(Condition c) : Vector{c.mask & 1} {}
};

/// Shifts left, or logically right where the count is negative.
sfpi_inline Register shift(Words x, Words count) {
  return {blend(count, x >> (-count & 31), x << (count & 31))};
}

template <bool Signed> struct Int : Integer {
  using Integer::Integer;
  sfpi_inline Int() = default;
  sfpi_inline Int(const Int &) = default;
  sfpi_inline Int(const Int<!Signed> &other) : Integer(other) {}

  sfpi_inline Int &operator=(const Int &other) {
    assign(other.words);
    return *this;
  }

#define TW_DEFINE(op)                                                          \
  sfpi_inline Int operator op(Integer b) const {                               \
    return Register{words op b.words};                                         \
  }                                                                            \
  sfpi_inline Int &operator op## = (Integer b) { return *this = *this op b; }
  TW_DEFINE(+)
  TW_DEFINE(-)
  TW_DEFINE(&)
  TW_DEFINE(|)
  TW_DEFINE(^)
#undef TW_DEFINE

#define TW_DEFINE(op)                                                          \
  sfpi_inline Condition operator op(Integer b) const {                         \
    return Difference{words - b.words} op 0;                                   \
  }
  TW_SFPI_COMPARISONS(TW_DEFINE)
#undef TW_DEFINE

  sfpi_inline Int operator~() const { return Register{~words}; }
  sfpi_inline Int operator-() const { return Register{-words}; }
  sfpi_inline Int operator++(int) { return *this += 1; }
  sfpi_inline Int operator--(int) { return *this -= 1; }
  sfpi_inline Int operator<<(Integer n) const { return shift(words, n.words); }
  sfpi_inline Int operator>>(Integer n) const {
    static_assert(!Signed, "Wormhole has no arithmetic shift");
    return shift(words, -n.words);
  }
  sfpi_inline Int &operator<<=(Integer n) { return *this = *this << n; }
  sfpi_inline Int &operator>>=(Integer n) { return *this = *this >> n; }
};

/// The scope of one v_if or v_block.
class Predication {
public:
  sfpi_inline Predication() : outer(enabled()), remaining(outer) {}
  sfpi_inline ~Predication() { enabled() = outer; }

  sfpi_inline void narrow(Condition c) { enabled() &= c.mask; }
  sfpi_inline void narrow(Integer x) { narrow(Difference{x.words} != 0); }
  sfpi_inline void otherwise() { enabled() = remaining &= ~enabled(); }

private:
  Words outer;
  Words remaining;
};

} // namespace host

using vInt = host::Int<true>;
using vUInt = host::Int<false>;

/// A bf16 immediate, from its bits or by truncating a float.
struct s2vFloat16b {
  uint32_t bits;

  constexpr s2vFloat16b(int x) : bits(uint32_t(x) << 16) {}
  constexpr s2vFloat16b(unsigned x) : bits(x << 16) {}
  constexpr s2vFloat16b(double x)
      : bits(__builtin_bit_cast(uint32_t, float(x)) & 0xffff0000) {}
};

struct vFloat : host::Vector {
  sfpi_inline vFloat() = default;
  sfpi_inline vFloat(const vFloat &) = default;
  sfpi_inline vFloat(host::Register r) : Vector{r.words} {}
  sfpi_inline vFloat(float x) : Vector{host::Words(host::Floats(x))} {}
  sfpi_inline vFloat(s2vFloat16b x) : Vector{host::Words(x.bits)} {}

  sfpi_inline vFloat &operator=(const vFloat &other) {
    assign(other.words);
    return *this;
  }

  sfpi_inline host::Floats floats() const { return host::Floats(words); }
};

#define TW_DEFINE(op)                                                          \
  sfpi_inline vFloat operator op(vFloat a, vFloat b) {                         \
    return host::arithmetic(a.floats() op b.floats());                         \
  }                                                                            \
  sfpi_inline vFloat &operator op## = (vFloat & a, vFloat b) {                 \
    return a = a op b;                                                         \
  }
TW_DEFINE(+)
TW_DEFINE(-)
TW_DEFINE(*)
#undef TW_DEFINE

sfpi_inline vFloat operator-(vFloat x) {
  return host::Register{x.words ^ host::kSign};
}

namespace host {
/// a - b, with a NaN signed as the hardware signs it.
sfpi_inline Difference difference(vFloat a, vFloat b) {
  vFloat d = a - b;
  Words fromA = Words(a.floats() != a.floats());
  Words nan = blend(fromA, a.words, (-b).words) | kExponent;
  return {blend(Words(d.floats() != d.floats()), nan, d.words)};
}

sfpi_inline Difference difference(vFloat a, float b) {
  return b == 0 ? Difference{a.words} : difference(a, vFloat(b));
}
} // namespace host

#define TW_DEFINE(op)                                                          \
  sfpi_inline host::Condition operator op(vFloat a, vFloat b) {                \
    return host::difference(a, b) op 0;                                        \
  }                                                                            \
  sfpi_inline host::Condition operator op(vFloat a, float b) {                 \
    return host::difference(a, b) op 0;                                        \
  }
TW_SFPI_COMPARISONS(TW_DEFINE)
#undef TW_DEFINE

} // namespace sfpi

#define v_block                                                                \
  {                                                                            \
    sfpi::host::Predication twPredication;
#define v_and(condition) twPredication.narrow(condition)
#define v_endblock }
#define v_if(condition) v_block v_and(condition);
#define v_else twPredication.otherwise();
#define v_elseif(condition) v_else v_and(condition);
#define v_endif }
