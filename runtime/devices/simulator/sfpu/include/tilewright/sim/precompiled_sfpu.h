// Takes the place of tilewright/sfpu/run.h when a binary carries the very
// library that the runtime was built with.
#pragma once

#include "tilewright/sfpu/operations.h"
#include "tilewright/sim/abi.h"
#include "tilewright/sim/sfpu.h"

namespace tw::detail {

inline void init() {
  twTensixSync();
  twMailboxWrite(0);
  twMailboxRead(/*fromUnpacker=*/true);
  twSfpuInit("tw::sfpu_init");
}

constexpr const char *callOf(Op op) {
#define TW_NAME(name, types) "tw::" #name "_tile",
  constexpr const char *names[] = {TW_SFPU_ALL(TW_NAME)};
#undef TW_NAME
  return names[int(op)];
}

template <Op O, Type T, int Variant = 0, uint32_t Rows = 32>
[[gnu::always_inline]] inline void call(uint32_t a, uint32_t b = 0,
                                        uint32_t c = 0, uint32_t d = 0) {
  static_assert(accepts(O, T), "this function does not take this type");
  static_assert(Rows >= 1 && Rows <= 32, "a tile has 1 to 32 rows");
  constexpr const char *name = callOf(O);
  const TwDst *dst = twSfpuBegin(name, "tw::sfpu_init");
  if (Function{O, T, Variant}.needsWideDst() && !dst->is32Bit) {
    twFail("this function needs a 32-bit DST; set fp32_dest_acc_en");
  }
  if (O == Op::matmul && (b > 32 || c > 32)) {
    twFail("tw::matmul_f32_tile takes at most 32 rows and 32 steps");
  }
  uint64_t reads = O == Op::fill || O == Op::move ? 0 : twSlot(a);
  reads |= isBinary(O) || isFlag(O) || O == Op::move || O == Op::where ||
                   O == Op::exp_below
               ? twSlot(b)
               : 0;
  reads |= O == Op::where || (isFlag(O) && Variant > 0) ? twSlot(c) : 0;
  reads |= O == Op::matmul ? twSlot(a + 1) | twSlot(a + 2) : 0;
  twSfpuAccess(reads, twSlot(a) | (O == Op::matmul ? twSlot(a + 3) : 0),
               twSfpuLibraryCycles(dst, int(O), T, Variant, Rows, b, c));
  twSfpuLibrary(dst, int(O), T, Variant, Rows, a, b, c, d);
}

/// The host gains nothing from joining the steps, and so takes them one by one.
template <uint32_t Rows, class... Steps>
[[gnu::always_inline]] inline void
callChain(uint32_t to, uint32_t slot, uint32_t a, uint32_t b, uint32_t c) {
  static constexpr int kSteps[] = {Steps::kFunction.number()...};
  const uint32_t others[] = {a, b, c, 0};
  const TwDst *dst = twSfpuBegin("tw::chain_tile", "tw::sfpu_init");
  if ((Steps::kFunction.needsWideDst() || ...) && !dst->is32Bit) {
    twFail("this chain needs a 32-bit DST; set fp32_dest_acc_en");
  }
  uint64_t reads =
      Function::numbered(kSteps[0]).op == Op::move ? 0 : twSlot(slot);
  for (int i = 0; i < (countOthers(Steps::kFunction.op) + ...); ++i) {
    if (others[i] == slot) {
      twFail("tw::chain_tile spoils its second slot, so no step can take that");
    }
    reads |= twSlot(others[i]);
  }
  twSfpuAccess(reads, twSlot(to) | twSlot(slot),
               twSfpuChainCycles(dst, kSteps, sizeof...(Steps), Rows));
  twSfpuChain(dst, kSteps, sizeof...(Steps), Rows, to, slot, others);
}

} // namespace tw::detail
