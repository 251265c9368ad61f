#pragma once

#include "compute_kernel_api/common.h"
#include "tilewright/sim/vendor_sfpu.h"

namespace ckernel {

TW_VENDOR_INIT(binop_with_scalar_tile_init)
TW_VENDOR_BINARY(AddScalar, add_unary_tile, binop_with_scalar_tile_init)
TW_VENDOR_BINARY(SubScalar, sub_unary_tile, binop_with_scalar_tile_init)
TW_VENDOR_BINARY(MulScalar, mul_unary_tile, binop_with_scalar_tile_init)
TW_VENDOR_BINARY(RsubScalar, rsub_unary_tile, binop_with_scalar_tile_init)
// The caller passes the reciprocal of the divisor.
TW_VENDOR_BINARY(MulScalar, div_unary_tile, binop_with_scalar_tile_init)

} // namespace ckernel
