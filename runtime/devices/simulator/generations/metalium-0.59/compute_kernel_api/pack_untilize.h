#pragma once

#include "compute_kernel_api/common.h"

namespace ckernel {

#define TW_BLOCK uint32_t blockCols = 8, uint32_t fullCols = blockCols

template <TW_BLOCK>
TW_INLINE void pack_untilize_dst_init_short(uint32_t output) {
  pack_reconfig_data_format(output);
  twPackUntilizeMode(blockCols, fullCols);
}
template <TW_BLOCK>
TW_INLINE void pack_untilize_init_short(uint32_t cb, uint32_t output) {
  twInit(TwOp::Copy, TwAxis::None, 0, cb);
  pack_untilize_dst_init_short<blockCols, fullCols>(output);
}
template <TW_BLOCK>
TW_INLINE void pack_untilize_init(uint32_t cb, uint32_t output) {
  twFullInit(cb, cb, output);
  pack_untilize_init_short<blockCols, fullCols>(cb, output);
}
template <TW_BLOCK>
TW_INLINE void pack_untilize_dst(uint32_t output, uint32_t rows = 1,
                                 uint32_t block = 0) {
  twPackUntilized(output, rows, block);
}
/// As on the hardware, every row is made from the tiles at the CB's front.
template <TW_BLOCK>
TW_INLINE void pack_untilize_block(uint32_t cb, uint32_t rows,
                                   uint32_t output) {
  for (uint32_t row = 0; row < rows; ++row) {
    twAcquire();
    for (uint32_t col = 0; col < blockCols; ++col) {
      twUnary(TwOp::Copy, TwAxis::None, cb, col, col);
    }
    twCommit();
    twPackWait();
    twPackUntilized(output, 1, 0);
    twPackRelease();
  }
}
TW_INLINE void pack_untilize_uninit(uint32_t) { twPackUntilizeMode(0, 0); }

#undef TW_BLOCK

} // namespace ckernel
