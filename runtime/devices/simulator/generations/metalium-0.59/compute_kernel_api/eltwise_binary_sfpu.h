#pragma once

#include "compute_kernel_api/common.h"
#include "tilewright/sim/vendor_sfpu.h"

namespace ckernel {

TW_VENDOR_TILE(BINARY, Add, add_binary_tile)
TW_VENDOR_TILE(BINARY, Sub, sub_binary_tile)
TW_VENDOR_TILE(BINARY, Mul, mul_binary_tile)
TW_VENDOR_TILE(BINARY, Div, div_binary_tile)
TW_VENDOR_TILE(BINARY, Rsub, rsub_binary_tile)
TW_VENDOR_INIT(power_binary_tile_init)

inline void power_binary_tile(uint32_t base, uint32_t exponent) {
  TW_VENDOR_UNMODELLED(power_binary_tile);
  TW_VENDOR_CALL(AccuratePow, power_binary_tile, power_binary_tile_init, base,
                 exponent);
}

} // namespace ckernel
