#pragma once

#include "compute_kernel_api/common.h"
#include "tilewright/sim/vendor_sfpu.h"

namespace ckernel {

TW_VENDOR_INIT(log1p_tile_init)
TW_VENDOR_ACCURATE(AccurateLog1p, log1p_tile, log1p_tile_init)

} // namespace ckernel
