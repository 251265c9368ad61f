// The init that goes with a kernel's own sfpi code.
#pragma once

#include "tilewright/sim/sfpu.h"

enum class SfpuType { unused };

namespace ckernel {

template <SfpuType Type, bool Approximate>
inline void llk_math_eltwise_unary_sfpu_init() {
  twSfpuInit("llk_math_eltwise_unary_sfpu_init");
}

template <SfpuType Type, bool Approximate, class Function, class... Arguments>
inline void llk_math_eltwise_unary_sfpu_init(Function &&function,
                                             Arguments... arguments) {
  llk_math_eltwise_unary_sfpu_init<Type, Approximate>();
  function(arguments...);
}

} // namespace ckernel
