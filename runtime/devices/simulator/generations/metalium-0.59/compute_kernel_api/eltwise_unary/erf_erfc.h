#pragma once

#include "compute_kernel_api/common.h"
#include "tilewright/sim/vendor_sfpu.h"

namespace ckernel {

TW_VENDOR_CHOICE(Erf, Erf, erf_tile, true)
TW_VENDOR_CHOICE(Erfc, Erfc, erfc_tile, true)

} // namespace ckernel
