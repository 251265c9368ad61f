// Vectors of a tile's words. Highway includes this once for each target.
#if defined(TILEWRIGHT_LANES_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEWRIGHT_LANES_H
#undef TILEWRIGHT_LANES_H
#else
#define TILEWRIGHT_LANES_H
#endif

#include "runtime/devices/simulator/math/TileMath.h"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilewright::sim::HWY_NAMESPACE {

using namespace hwy::HWY_NAMESPACE;

// A vector never spans more than one row of a face.
constexpr CappedTag<uint32_t, kFaceSide> du;
constexpr RebindToSigned<decltype(du)> di;
constexpr RebindToFloat<decltype(du)> df;
constexpr uint32_t kLanes = MaxLanes(du);
using Words = Vec<decltype(du)>;
using Ints = Vec<decltype(di)>;
using Floats = Vec<decltype(df)>;

HWY_INLINE Words splat(uint32_t word) { return Set(du, word); }
HWY_INLINE Floats asFloats(Words words) { return BitCast(df, words); }
HWY_INLINE Ints asInts(Words words) { return BitCast(di, words); }
HWY_INLINE Words magnitude(Words words) { return AndNot(splat(kSign), words); }
/// A float's exponent bits, left in their place.
HWY_INLINE Words exponentBits(Words words) {
  return And(words, splat(kInfinity));
}

HWY_INLINE auto isBelow(Words magnitudes, uint32_t limit) {
  return RebindMask(du, Lt(asInts(magnitudes), asInts(splat(limit))));
}

/// A word's value to the matrix unit, even where its exponent is 255.
HWY_INLINE double widen(uint32_t word) {
  const uint64_t size =
      (uint64_t{word & ~kSign} << 29) + (uint64_t{1023 - 127} << 52);
  return word & kInfinity
             ? std::bit_cast<double>(uint64_t{word & kSign} << 32 | size)
             : 0;
}

/// Makes NaN into infinity, and denormals and -0 into +0.
HWY_INLINE Words clampAndFlush(Words words) {
  const Words size = magnitude(words);
  return IfThenZeroElse(
      isBelow(size, kSmallest),
      OrAnd(Min(size, splat(kInfinity)), words, splat(kSign)));
}

} // namespace tilewright::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
