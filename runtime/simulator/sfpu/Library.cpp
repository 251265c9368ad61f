// Instantiates sfpu/tilewright on the host's sfpi. This is compiled for each
// SIMD target, with and without TW_SFPI_ELEMENTWISE.

#include "runtime/simulator/sfpu/Precompiled.h"

#include <utility>

// Results are already rounded to bf16 where DST is 16-bit, so one copy serves.
constexpr bool DST_ACCUM_MODE = true;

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

constexpr int kTypes = tw::Bool + 1;
constexpr int kFunctions = (int(Op::reduce_columns) + 1) * kTypes * kTypes;

constexpr int indexOf(Function f) {
  return (int(f.op) * kTypes + f.type) * kTypes + f.variant;
}

constexpr Function functionAt(int index) {
  return {Op(index / kTypes / kTypes), tw::Type(index / kTypes % kTypes),
          index % kTypes};
}

constexpr bool belongsHere(Function f) {
  int variants = f.op == Op::typecast ? kTypes
                 : isReduction(f.op)  ? tw::Prod + 1
                                      : 1;
  return accepts(f.op, f.type) && f.variant < variants &&
         (f.op >= Op::mask) == kCrossesLanes &&
         indexOf(f.canonical(true)) == indexOf(f);
}

template <int Index> void run(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  constexpr Function f = functionAt(Index);
  // True already, but the optimiser needs to see it.
  sfpi::host::enabled() = ~0u;
  tw::detail::apply<f.op, f.type, f.variant>(a, b, c, d);
}

template <int Index> constexpr TileFunction entry() {
  if constexpr (belongsHere(functionAt(Index))) {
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
  return lookUp(indexOf(f), std::make_integer_sequence<int, kFunctions>());
}

} // namespace tilewright::sim
