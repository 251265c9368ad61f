// SFPU code built into the runtime, once for each kind of host CPU.
#pragma once

#include "tilewright/sfpu/operations.h"

// Results are already rounded to bf16 where DST is 16-bit, so one copy serves.
constexpr bool DST_ACCUM_MODE = true;

namespace tilewright::sim {

/// Takes four arguments, and the rows to compute.
using TileFunction = void (*)(uint32_t, uint32_t, uint32_t, uint32_t, uint32_t);

enum class SimdTarget { Baseline, Avx2, Avx512 };

/// The library's elementwise functions, and those that cross lanes. `function`
/// must be canonical.
template <SimdTarget Target, bool CrossesLanes>
TileFunction findLibraryFunction(tw::detail::Function function);

/// `model` is a tw::vendor::Model.
template <SimdTarget Target> TileFunction findVendorModel(int model);

} // namespace tilewright::sim
