#pragma once

#include "compute_kernel_api/common.h"
#include "tilewright/sim/vendor_sfpu.h"

namespace ckernel {

TW_VENDOR_TILE(UNARY, ReluMin, relu_tile)
TW_VENDOR_TILE(BINARY, ReluMin, relu_min_tile)
TW_VENDOR_TILE(BINARY, ReluMax, relu_max_tile)
TW_VENDOR_TILE(BINARY, LeakyRelu, leaky_relu_tile)

} // namespace ckernel
