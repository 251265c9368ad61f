#pragma once

#include "compute_kernel_api/common.h"

namespace ckernel {

template <BroadcastType axis>
constexpr TwOp kTwUnaryBroadcast = axis == NONE ? TwOp::Copy : TwOp::Broadcast;

template <BroadcastType axis>
TW_INLINE void unary_bcast_init(uint32_t cb, uint32_t output) {
  twFullInit(cb, cb, output);
  twInit(kTwUnaryBroadcast<axis>, TwAxis(axis), 0, cb);
}
template <BroadcastType axis>
TW_INLINE void unary_bcast(uint32_t cb, uint32_t tile, uint32_t slot) {
  twUnary(kTwUnaryBroadcast<axis>, TwAxis(axis), cb, tile, slot);
}
template <BroadcastType oldAxis, BroadcastType axis>
TW_INLINE void reconfigure_unary_bcast(uint32_t old, uint32_t cb,
                                       uint32_t oldOutput, uint32_t output) {
  reconfig_data_format(old, cb, old, cb);
  twInit(kTwUnaryBroadcast<axis>, TwAxis(axis), 0, cb);
  pack_reconfig_data_format(oldOutput, output);
}

template <EltwiseBinaryType type, BroadcastType axis>
TW_INLINE void init_bcast(uint32_t cbA, uint32_t cbB, uint32_t output) {
  twFullInit(cbA, cbB, output);
  twInit(twOp(type), TwAxis(axis), 0, cbA);
}

#define TW_BROADCAST(name, type, axis)                                         \
  TW_INLINE void name(uint32_t cbA, uint32_t cbB, uint32_t tileA,              \
                      uint32_t tileB, uint32_t slot) {                         \
    twBinary(twOp(type), TwAxis(axis), cbA, cbB, tileA, tileB, slot);          \
  }
#define TW_BROADCAST_PAIR(name, init, type, axis)                              \
  TW_BROADCAST(name, type, axis)                                               \
  TW_INLINE void init(uint32_t cbA, uint32_t) {                                \
    twInit(twOp(type), TwAxis(axis), 0, cbA);                                  \
  }
// clang-format off
template <EltwiseBinaryType type, BroadcastType axis>
TW_BROADCAST(any_tiles_bcast, type, axis)
template <BroadcastType axis> TW_BROADCAST(add_tiles_bcast, ELWADD, axis)
template <BroadcastType axis> TW_BROADCAST(sub_tiles_bcast, ELWSUB, axis)
template <BroadcastType axis> TW_BROADCAST(mul_tiles_bcast, ELWMUL, axis)
TW_BROADCAST_PAIR(add_tiles_bcast_rows, add_bcast_rows_init_short, ELWADD, ROW)
TW_BROADCAST_PAIR(add_tiles_bcast_cols, add_bcast_cols_init_short, ELWADD, COL)
TW_BROADCAST_PAIR(add_tiles_bcast_scalar, add_bcast_scalar_init_short, ELWADD, SCALAR)
TW_BROADCAST_PAIR(sub_tiles_bcast_cols, sub_bcast_cols_init_short, ELWSUB, COL)
TW_BROADCAST_PAIR(sub_tiles_bcast_scalar, sub_tiles_bcast_scalar_init_short, ELWSUB, SCALAR)
TW_BROADCAST_PAIR(mul_tiles_bcast_rows, mul_bcast_rows_init_short, ELWMUL, ROW)
TW_BROADCAST_PAIR(mul_tiles_bcast_cols, mul_bcast_cols_init_short, ELWMUL, COL)
TW_BROADCAST_PAIR(mul_tiles_bcast_scalar, mul_tiles_bcast_scalar_init_short, ELWMUL, SCALAR)
// clang-format on
#undef TW_BROADCAST_PAIR
#undef TW_BROADCAST

} // namespace ckernel
