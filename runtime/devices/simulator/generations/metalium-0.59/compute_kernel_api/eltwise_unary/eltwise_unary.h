#pragma once

#include "compute_kernel_api/common.h"

namespace ckernel {

TW_INLINE void unary_op_init_common(uint32_t cb, uint32_t output) {
  twFullInit(cb, cb, output);
  twInit(TwOp::Copy, TwAxis::None, 0, cb);
}
TW_INLINE void init_sfpu(uint32_t cb, uint32_t output) {
  unary_op_init_common(cb, output);
}

} // namespace ckernel
