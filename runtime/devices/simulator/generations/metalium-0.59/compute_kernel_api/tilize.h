#pragma once

#include "compute_kernel_api/common.h"

namespace ckernel {

TW_INLINE void tilize_init_short(uint32_t cb, uint32_t, uint32_t) {
  twInit(TwOp::Tilize, TwAxis::None, 0, cb);
}
TW_INLINE void tilize_init(uint32_t cb, uint32_t tiles, uint32_t output) {
  twFullInit(cb, cb, output);
  tilize_init_short(cb, tiles, output);
}
TW_INLINE void tilize_init_short_with_dt(uint32_t old, uint32_t cb,
                                         uint32_t tiles, uint32_t output) {
  reconfig_data_format_srca(old, cb);
  tilize_init_short(cb, tiles, output);
}
TW_INLINE void tilize_block(uint32_t cb, uint32_t tiles, uint32_t output) {
  twRelayout(TwOp::Tilize, cb, tiles, output);
}
TW_INLINE void tilize_uninit(uint32_t, uint32_t) { twUninit(); }
TW_INLINE void tilize_uninit_with_dt(uint32_t old, uint32_t cb, uint32_t) {
  twUninit();
  reconfig_data_format_srca(old, cb);
}

} // namespace ckernel
