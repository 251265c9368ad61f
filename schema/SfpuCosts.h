// What the SFPU library's functions cost: a cycle for each instruction that the
// vendor's compiler makes of them.
#pragma once

#include "sfpu/tilewright/sfpu/operations.h"

#include <array>

namespace tilewright::perf {

using tw::detail::Op;

struct SfpuCycles {
  tw::detail::Function function;
  uint32_t tile;
};

#include "schema/SfpuCycles.inc"

inline constexpr auto kSfpuCyclesByNumber = [] {
  std::array<uint32_t, tw::detail::Function::kCount> cycles = {};
  for (const SfpuCycles &row : kSfpuCycles) {
    cycles[row.function.number()] = row.tile;
  }
  return cycles;
}();

constexpr uint32_t getSfpuCycles(tw::detail::Function function,
                                 bool wideDst = true) {
  return kSfpuCyclesByNumber[function.canonical(wideDst).number()];
}

/// Between the sizes that were counted, it is linear in each.
constexpr uint32_t getSfpuMatmulCycles(uint32_t rows, uint32_t depth) {
  auto forRows = [&](const uint32_t *cycles) {
    return cycles[0] + (cycles[1] - cycles[0]) * (depth - (depth > 0)) / 31;
  };
  uint32_t few = forRows(kSfpuMatmulCycles);
  uint32_t all = forRows(kSfpuMatmulCycles + 2);
  return few + (all - few) * ((rows - (rows > 0)) / 4) / 7;
}

} // namespace tilewright::perf
