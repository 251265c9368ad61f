#pragma once

#include "compute_kernel_api/common.h"
#include "tilewright/sim/vendor_sfpu.h"

namespace ckernel {

TW_VENDOR_CHOICE(Gelu, GeluTable, gelu_tile, true)

} // namespace ckernel
