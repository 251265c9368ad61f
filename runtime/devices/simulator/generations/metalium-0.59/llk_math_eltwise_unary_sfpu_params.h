// Runs a kernel's own sfpi code on a slot of DST.
#pragma once

#include "compute_kernel_api/common.h"
#include "sfpi.h"

/// Calls `function` for each face that `mode` names, or else once.
template <bool Approximate, class Function, class... Arguments>
inline void llk_math_eltwise_unary_sfpu_params(Function &&function,
                                               uint32_t slot,
                                               int mode = int(VectorMode::RC),
                                               Arguments... arguments) {
  unsigned faces = mode == int(VectorMode::RC)  ? 0b1111
                   : mode == int(VectorMode::R) ? 0b0011
                   : mode == int(VectorMode::C) ? 0b0101
                                                : 0b0001;
  auto body = [&] {
    for (uint32_t face = 0; face < 4; face++) {
      if (faces >> face & 1) {
        twSfpuState()->cursor = slot * 32 + face * 8;
        function(arguments...);
      }
    }
  };
  const TwDst *dst = twSfpuBegin("llk_math_eltwise_unary_sfpu_params", nullptr);
  twSfpuRun(
      dst, [](void *data) { (*static_cast<decltype(body) *>(data))(); }, &body);
  const TwSfpuState &state = *twSfpuState();
  if (state.usedIntegers && !dst->is32Bit) {
    twFail("sfpi code moved 32-bit values to or from a 16-bit DST; set "
           "fp32_dest_acc_en");
  }
  // The cost of a kernel's own code is not modelled; this is a typical one.
  twSfpuAccess(state.reads, state.writes, 1000);
}
