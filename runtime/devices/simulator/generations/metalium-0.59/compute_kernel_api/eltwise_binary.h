#pragma once

#include "compute_kernel_api/common.h"

namespace ckernel {

TW_INLINE void binary_op_init_common(uint32_t cbA, uint32_t cbB,
                                     uint32_t output) {
  twFullInit(cbA, cbB, output);
}

template <bool fullInit, EltwiseBinaryType type>
TW_INLINE void binary_tiles_init(uint32_t cbA, uint32_t,
                                 bool accumulate = false) {
  twInit(twOp(type), TwAxis::None, accumulate ? kTwAccumulate : 0, cbA);
}
TW_INLINE void add_tiles_init(uint32_t cbA, uint32_t cbB,
                              bool accumulate = false) {
  binary_tiles_init<true, ELWADD>(cbA, cbB, accumulate);
}
TW_INLINE void sub_tiles_init(uint32_t cbA, uint32_t cbB,
                              bool accumulate = false) {
  binary_tiles_init<true, ELWSUB>(cbA, cbB, accumulate);
}
TW_INLINE void mul_tiles_init(uint32_t cbA, uint32_t cbB) {
  binary_tiles_init<true, ELWMUL>(cbA, cbB);
}

#define TW_BINARY(name, op)                                                    \
  TW_INLINE void name(uint32_t cbA, uint32_t cbB, uint32_t tileA,              \
                      uint32_t tileB, uint32_t slot) {                         \
    twBinary(TwOp::op, TwAxis::None, cbA, cbB, tileA, tileB, slot);            \
  }
TW_BINARY(add_tiles, Add)
TW_BINARY(sub_tiles, Sub)
TW_BINARY(mul_tiles, Mul)
#undef TW_BINARY

template <EltwiseBinaryType type, EltwiseBinaryReuseDestType reuse>
TW_INLINE void binary_dest_reuse_tiles_init(uint32_t cb) {
  twInit(twOp(type), TwAxis::None, uint32_t(reuse) * kTwDstToSrcA, cb);
}
template <EltwiseBinaryType type, EltwiseBinaryReuseDestType reuse>
TW_INLINE void binary_dest_reuse_tiles(uint32_t cb, uint32_t tile,
                                       uint32_t slot) {
  static_assert(reuse != EltwiseBinaryReuseDestType::NONE,
                "one operand must come from DST");
  constexpr bool toSrcA = reuse == EltwiseBinaryReuseDestType::DEST_TO_SRCA;
  twBinary(twOp(type), TwAxis::None, toSrcA ? kTwNoCb : cb,
           toSrcA ? cb : kTwNoCb, tile, tile, slot);
}

} // namespace ckernel
