#pragma once

#include "compute_kernel_api/common.h"

namespace ckernel {

TW_INLINE void transpose_wh_init_short(uint32_t cb) {
  twInit(TwOp::Transpose, TwAxis::None, 0, cb);
}
TW_INLINE void transpose_wh_init(uint32_t cb, uint32_t output) {
  twFullInit(cb, cb, output);
  transpose_wh_init_short(cb);
}
TW_INLINE void transpose_wh_tile(uint32_t cb, uint32_t tile, uint32_t slot) {
  twUnary(TwOp::Transpose, TwAxis::None, cb, tile, slot);
}

} // namespace ckernel
