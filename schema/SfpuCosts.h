// What the SFPU library's functions cost: a cycle for each instruction that the
// vendor's compiler makes of them.
#pragma once

#include "sfpu/tilewright/sfpu/operations.h"

#include <algorithm>
#include <array>
#include <span>

namespace tilewright::perf {

using tw::detail::Op;

struct SfpuCycles {
  tw::detail::Function function;
  /// For 4 rows, and for 32.
  std::array<uint32_t, 2> cycles;
};

#include "schema/SfpuCycles.inc"

inline constexpr auto kSfpuCyclesByNumber = [] {
  std::array<std::array<uint32_t, 2>, tw::detail::Function::kCount> cycles = {};
  for (const SfpuCycles &row : kSfpuCycles) {
    cycles[row.function.number()] = row.cycles;
  }
  return cycles;
}();

/// Between the sizes that were counted, a cost is linear.
constexpr uint32_t interpolateRows(uint32_t few, uint32_t all, uint32_t rows) {
  return few + (all - std::min(few, all)) * ((rows - (rows > 0)) / 4) / 7;
}

constexpr uint32_t getSfpuCycles(tw::detail::Function function,
                                 uint32_t rows = 32, bool wideDst = true) {
  auto [few, all] = kSfpuCyclesByNumber[function.canonical(wideDst).number()];
  return interpolateRows(few, all, rows);
}

/// The steps share one loop, which costs what a cast that does nothing does.
/// Handing a vector from step to step may take a move between registers.
constexpr uint32_t getSfpuChainCycles(std::span<const int> steps, uint32_t rows,
                                      bool wideDst) {
  const uint32_t loop = getSfpuCycles({Op::typecast, tw::F32, tw::F32}, rows);
  const uint32_t moves = interpolateRows(4, 32, rows);
  uint32_t cycles = loop - moves;
  for (int step : steps) {
    cycles +=
        getSfpuCycles(tw::detail::Function::numbered(step), rows, wideDst) +
        moves - loop;
  }
  return cycles;
}

constexpr uint32_t getSfpuMatmulCycles(uint32_t rows, uint32_t depth) {
  auto forDepth = [&](const uint32_t *cycles) {
    return cycles[0] + (cycles[1] - cycles[0]) * (depth - (depth > 0)) / 31;
  };
  return interpolateRows(forDepth(kSfpuMatmulCycles),
                         forDepth(kSfpuMatmulCycles + 2), rows);
}

} // namespace tilewright::perf
