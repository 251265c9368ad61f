#pragma once

#include "compute_kernel_api/common.h"
#include "tilewright/sim/vendor_sfpu.h"

namespace ckernel {

TW_VENDOR_INIT(fill_tile_init)
TW_VENDOR_BINARY(Fill, fill_tile_bitcast, fill_tile_init)

inline void fill_tile(uint32_t slot, float value) {
  TW_VENDOR_CALL(Fill, fill_tile, fill_tile_init, slot,
                 __builtin_bit_cast(uint32_t, value));
}

} // namespace ckernel
