#pragma once

#include "compute_kernel_api/common.h"
#include "tilewright/sim/vendor_sfpu.h"

namespace ckernel {

TW_VENDOR_TILE(UNARY, Eqz, logical_not_unary_tile)

} // namespace ckernel
