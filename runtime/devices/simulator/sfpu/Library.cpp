// Instantiates sfpu/tilewright on the host's sfpi. This is compiled for each
// SIMD target, with and without TW_SFPI_ELEMENTWISE.

#include "runtime/devices/simulator/sfpu/Precompiled.h"

#include <algorithm>
#include <utility>

#include "tilewright/sfpu/apply.h"

namespace tilewright::sim {
namespace {

using tw::detail::Function;
using tw::detail::Op;

#ifdef TW_SFPI_ELEMENTWISE
constexpr bool kCrossesLanes = false;
#else
constexpr bool kCrossesLanes = true;
#endif

constexpr bool belongsHere(Function f) {
  return f.isInstance() && (f.op >= Op::mask) == kCrossesLanes;
}

/// tw::detail::multiplyTiles, with the same roundings in the same order. The
/// shuffles that it needs on the SFPU would take most of a host's time.
[[maybe_unused]] void multiplyRows(uint32_t slot, uint32_t rows,
                                   uint32_t depth) {
  using Row = float __attribute__((ext_vector_type(32), aligned(4)));
  Row *sums = reinterpret_cast<Row *>(twSfpuState()->words) + slot % 16 * 32;
  const Row *left = sums + 32;
  const Row *right = sums + 64;
  for (uint32_t row = 0; row < rows; row += 4) {
    for (uint32_t first = 0; first < depth; first += tw::detail::kStepsPerRun) {
      Row run[4] = {};
      for (uint32_t k = first;
           k < std::min(first + tw::detail::kStepsPerRun, depth); ++k) {
        for (uint32_t i = 0; i < 4; ++i) {
          Row product =
              reinterpret_cast<const float *>(left + row + i)[k] * right[k];
          run[i] += product;
        }
      }
      for (uint32_t i = 0; i < 4; ++i) {
        sums[row + i] += run[i];
      }
    }
  }
}

template <int Index>
void run(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t rows) {
  constexpr Function f = Function::numbered(Index);
  // True already, but the optimiser needs to see it.
  sfpi::host::enabled() = ~0u;
  if constexpr (f.op == Op::matmul) {
    multiplyRows(a, b, c);
  } else {
    auto part = tw::detail::Part::of(rows);
    // Where lanes do not matter, each of the host's vectors is a row.
    part.gap = kCrossesLanes ? part.gap : 0;
    tw::detail::apply<f.op, f.type, f.variant>(a, b, c, d, part);
  }
}

template <int Index> constexpr TileFunction entry() {
  if constexpr (belongsHere(Function::numbered(Index))) {
    return run<Index>;
  }
  return nullptr;
}

template <int... Indices>
TileFunction lookUp(int index, std::integer_sequence<int, Indices...>) {
  static constexpr TileFunction entries[] = {entry<Indices>()...};
  return entries[index];
}

} // namespace

template <>
TileFunction
findLibraryFunction<SimdTarget::TW_SIMD_TARGET, kCrossesLanes>(Function f) {
  return lookUp(f.number(),
                std::make_integer_sequence<int, Function::kCount>());
}

} // namespace tilewright::sim
