#pragma once

#include "compute_kernel_api/common.h"

namespace ckernel {

constexpr TwOp twOp(PoolType type) {
  return type == MAX ? TwOp::ReduceMax : TwOp::ReduceSum;
}
constexpr TwAxis twAxis(ReduceDim dim) {
  return dim == REDUCE_ROW   ? TwAxis::Row
         : dim == REDUCE_COL ? TwAxis::Col
                             : TwAxis::Scalar;
}

#if defined(REDUCE_OP) && defined(REDUCE_DIM)
#define TW_DIM ReduceDim dim = REDUCE_DIM
#define TW_REDUCTION PoolType type = REDUCE_OP, TW_DIM
#else
#define TW_DIM ReduceDim dim
#define TW_REDUCTION PoolType type, TW_DIM
#endif

template <TW_REDUCTION>
TW_INLINE void reduce_init_delta_no_pack(uint32_t cb, uint32_t) {
  twInit(twOp(type), twAxis(dim), 0, cb);
}
template <bool atStart, TW_REDUCTION>
TW_INLINE void reduce_init_delta(uint32_t cb, uint32_t scaler,
                                 uint32_t output) {
  reduce_init_delta_no_pack<type, dim>(cb, scaler);
  if constexpr (atStart) {
    pack_reconfig_data_format(output);
  }
  twPackMask(twAxis(dim));
}
template <TW_REDUCTION>
TW_INLINE void reduce_init_short(uint32_t cb, uint32_t scaler,
                                 uint32_t output) {
  reduce_init_delta<false, type, dim>(cb, scaler, output);
}
template <bool atStart, TW_REDUCTION>
TW_INLINE void reduce_init(uint32_t cb, uint32_t scaler, uint32_t output) {
  twFullInit(cb, scaler, atStart ? output : kTwNoCb);
  reduce_init_short<type, dim>(cb, scaler, output);
}
template <TW_DIM> TW_INLINE void reduce_revert_delta(uint32_t) {
  twPackMask(TwAxis::None);
}
template <TW_REDUCTION>
TW_INLINE void reduce_tile(uint32_t cb, uint32_t scaler, uint32_t tile,
                           uint32_t scalerTile, uint32_t slot) {
  twBinary(twOp(type), twAxis(dim), cb, scaler, tile, scalerTile, slot);
}

#undef TW_REDUCTION
#undef TW_DIM

} // namespace ckernel
