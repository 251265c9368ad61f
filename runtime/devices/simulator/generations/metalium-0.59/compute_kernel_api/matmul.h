#pragma once

#include "compute_kernel_api/common.h"

namespace ckernel {

// The left operand, in0, goes to SrcB, and the right one, in1, to SrcA.

TW_INLINE void mm_block_init_short(uint32_t, uint32_t, uint32_t transposed = 0,
                                   uint32_t cols = 1, uint32_t rows = 1,
                                   uint32_t inner = 1) {
  twInitMatmul(transposed, cols, rows, inner);
}
TW_INLINE void mm_block_init(uint32_t in0, uint32_t in1, uint32_t output,
                             uint32_t transposed = 0, uint32_t cols = 1,
                             uint32_t rows = 1, uint32_t inner = 1) {
  twFullInit(in1, in0, output);
  twInitMatmul(transposed, cols, rows, inner);
}
TW_INLINE void mm_block_init_short_with_dt(uint32_t, uint32_t in1, uint32_t old,
                                           uint32_t transposed = 0,
                                           uint32_t cols = 1, uint32_t rows = 1,
                                           uint32_t inner = 1) {
  reconfig_data_format_srca(old, in1);
  twInitMatmul(transposed, cols, rows, inner);
}
TW_INLINE void matmul_block(uint32_t in0, uint32_t in1, uint32_t tile0,
                            uint32_t tile1, uint32_t slot, uint32_t transposed,
                            uint32_t cols, uint32_t rows, uint32_t inner) {
  twMatmul(in0, in1, tile0, tile1, slot, transposed, cols, rows, inner);
}

TW_INLINE void mm_init(uint32_t in0, uint32_t in1, uint32_t output,
                       uint32_t transposed = 0) {
  mm_block_init(in0, in1, output, transposed);
}
TW_INLINE void mm_init_short(uint32_t in0, uint32_t in1,
                             uint32_t transposed = 0) {
  mm_block_init_short(in0, in1, transposed);
}
TW_INLINE void mm_init_short_with_dt(uint32_t in0, uint32_t in1, uint32_t old,
                                     uint32_t transposed = 0) {
  mm_block_init_short_with_dt(in0, in1, old, transposed);
}
TW_INLINE void matmul_tiles(uint32_t in0, uint32_t in1, uint32_t tile0,
                            uint32_t tile1, uint32_t slot,
                            uint32_t transposed) {
  twMatmul(in0, in1, tile0, tile1, slot, transposed, 1, 1, 1);
}

} // namespace ckernel
