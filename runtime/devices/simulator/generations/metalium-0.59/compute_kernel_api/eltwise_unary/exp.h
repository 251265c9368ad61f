#pragma once

#include "compute_kernel_api/common.h"
#include "tilewright/sim/vendor_sfpu.h"

namespace ckernel {

template <bool Approximate = false> inline void exp_tile_init() {
  twSfpuInit(Approximate ? "exp_tile_init<true>" : "exp_tile_init");
}

template <bool Approximate = false> inline void exp_tile(uint32_t slot) {
  if constexpr (Approximate) {
    TW_VENDOR_UNMODELLED(exp_tile<true>);
    TW_VENDOR_CALL(AccurateExp, exp_tile, exp_tile_init<true>, slot);
  } else {
    TW_VENDOR_CALL(Exp, exp_tile, exp_tile_init, slot);
  }
}

} // namespace ckernel
