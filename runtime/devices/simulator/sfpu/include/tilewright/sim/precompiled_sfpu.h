// Takes the place of tilewright/sfpu/run.h when a binary carries the very
// library that the runtime was built with.
#pragma once

#include "tilewright/sfpu/operations.h"
#include "tilewright/sim/sfpu.h"

namespace tw::detail {

inline void init() { twSfpuInit("tw::sfpu_init"); }

constexpr const char *nameOf(Op op) {
#define TW_NAME(name, types) "tw::" #name "_tile",
  constexpr const char *names[] = {TW_SFPU_ALL(TW_NAME)};
#undef TW_NAME
  return names[int(op)];
}

/// Modelled as one cycle for each instruction, in round figures.
constexpr uint32_t cyclesPerVector(Op op, Type type) {
  switch (op) {
  case Op::mul:
    return isFloat(type) ? 7 : 230;
  case Op::plain_mul:
    return 5;
  case Op::div:
    return isFloat(type) ? 120 : 700;
  case Op::remainder:
    return 700;
  case Op::pow:
    return isFloat(type) ? 240 : 15000;
  case Op::sin:
  case Op::cos:
    return 240;
  case Op::gelu:
  case Op::erf:
    return 140;
  case Op::add:
  case Op::sub:
    return isFloat(type) ? 7 : 4;
  case Op::encode:
  case Op::flag_rows:
  case Op::flag_columns:
    return 3;
  case Op::finish_product:
    return type == F32 ? 7 : 20;
  case Op::plain_add:
  case Op::plain_sub:
  case Op::fill:
  case Op::move:
  case Op::abs:
  case Op::broadcast_row:
    return 4;
  default:
    return op < Op::floor ? 80 : 20;
  }
}

/// Each run of eight steps spreads its rows of B, and adds up its sums.
constexpr uint32_t matmulCycles(uint32_t rows, uint32_t depth) {
  uint32_t rowGroups = (rows + 3) / 4;
  return (depth + 7) / 8 * (72 + rowGroups * 20) + depth * rowGroups * 32;
}

template <Op O, Type T, int Variant = 0>
[[gnu::always_inline]] inline void call(uint32_t a, uint32_t b = 0,
                                        uint32_t c = 0, uint32_t d = 0) {
  static_assert(accepts(O, T), "this function does not take this type");
  constexpr const char *name = nameOf(O);
  const uint32_t cycles =
      O == Op::matmul ? matmulCycles(b, c) : 32 * cyclesPerVector(O, T);
  const TwDst *dst = twSfpuBegin(name, "tw::sfpu_init");
  if (Function{O, T, Variant}.needsWideDst() && !dst->is32Bit) {
    twFail("this function needs a 32-bit DST; set fp32_dest_acc_en");
  }
  uint64_t reads = O == Op::fill || O == Op::move ? 0 : twSlot(a);
  reads |= isBinary(O) || isFlag(O) || O == Op::move || O == Op::where
               ? twSlot(b)
               : 0;
  reads |= O == Op::where ? twSlot(c) : 0;
  reads |= O == Op::matmul ? twSlot(a + 1) | twSlot(a + 2) : 0;
  twSfpuAccess(reads, twSlot(a) | (O == Op::matmul ? twSlot(a + 3) : 0),
               cycles);
  twSfpuLibrary(dst, int(O), T, Variant, a, b, c, d);
}

} // namespace tw::detail
