// A product of tiles in the host's own arithmetic. Each multiply is exact, so
// the result does not depend on whether the host fuses it with the add.
#include "runtime/devices/simulator/math/MatrixUnit.h"

#include "runtime/devices/simulator/math/Targets.h"

#include <algorithm>
#include <cstring>
#include <pmmintrin.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/devices/simulator/math/FastProduct.cpp"
#include <hwy/foreach_target.h>

#include "runtime/devices/simulator/math/Lanes.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::sim::HWY_NAMESPACE {
namespace {

/// Where vector `i` of a block that is two vectors wide starts.
constexpr uint32_t inBlock(uint32_t i) {
  return i / 2 * kTileSide + i % 2 * kLanes;
}

/// Adds to `rows` rows of two vectors, held in registers.
template <uint32_t rows>
HWY_INLINE void multiplyBlock(const float *left, const float *right,
                              float *dst) {
  Floats sums[rows][2];
#pragma unroll
  for (uint32_t i = 0; i < 2 * rows; ++i) {
    sums[i / 2][i % 2] = Load(df, dst + inBlock(i));
  }
#pragma unroll 4
  for (uint32_t step = 0; step < kTileSide; ++step) {
    // In the order of multiplyPairs.
    const uint32_t k = step ^ 1;
    const Floats first = Load(df, right + k * kTileSide);
    const Floats second = Load(df, right + k * kTileSide + kLanes);
#pragma unroll
    for (uint32_t row = 0; row < rows; ++row) {
      const Floats factor = Set(df, left[row * kTileSide + k]);
      sums[row][0] = MulAdd(factor, first, sums[row][0]);
      sums[row][1] = MulAdd(factor, second, sums[row][1]);
    }
  }
#pragma unroll
  for (uint32_t i = 0; i < 2 * rows; ++i) {
    Store(sums[i / 2][i % 2], df, dst + inBlock(i));
  }
}

HWY_INLINE void multiplyInFloats(const float *left, const float *right,
                                 float *dst, const std::byte *upcoming) {
  // As many rows as the registers hold, and then the rest in fours.
  constexpr uint32_t kRows = kLanes == 16 ? 8 : 6;
  constexpr uint32_t kTall = kLanes == 16 ? 32 : 24;
  for (uint32_t col = 0; col < kTileSide; col += 2 * kLanes) {
    for (uint32_t row = 0; row < kTall; row += kRows) {
      for (uint32_t line = 0; line < kLanes / 2; ++line, upcoming += 64) {
        __builtin_prefetch(upcoming, 0, 2);
      }
      multiplyBlock<kRows>(left + row * kTileSide, right + col,
                           dst + row * kTileSide + col);
    }
    for (uint32_t row = kTall; row < kTileSide; row += 4) {
      multiplyBlock<4>(left + row * kTileSide, right + col,
                       dst + row * kTileSide + col);
    }
  }
}

/// Nothing overflows until the sums are stored, so no infinities meet.
void multiplyInDoubles(const Tile &left, const Tile &right, Tile &dst) {
  constexpr size_t kRowBytes = kTileSide * sizeof(uint32_t);
  HWY_ALIGN double b[kTileElements];
  std::ranges::transform(right.words, b, widen);
  uint32_t earlier[kTileSide];
  for (uint32_t row = 0; row < kTileElements; row += kTileSide) {
    // The padding below a few rows is poison, and all alike.
    if (row != 0 && std::memcmp(dst.words + row, earlier, kRowBytes) == 0 &&
        std::memcmp(left.words + row, left.words + row - kTileSide,
                    kRowBytes) == 0) {
      std::memcpy(dst.words + row, dst.words + row - kTileSide, kRowBytes);
      continue;
    }
    std::memcpy(earlier, dst.words + row, kRowBytes);
    double a[kTileSide];
    std::transform(left.words + row, left.words + row + kTileSide, a, widen);
    double sums[kTileSide];
    std::transform(dst.words + row, dst.words + row + kTileSide, sums, widen);
    for (uint32_t k = 0; k < kTileSide; ++k) {
#pragma unroll
      for (uint32_t col = 0; col < kTileSide; ++col) {
        sums[col] += a[k] * b[k * kTileSide + col];
      }
    }
    for (uint32_t col = 0; col < kTileSide; ++col) {
      dst.words[row + col] = std::bit_cast<uint32_t>(float(sums[col]));
    }
  }
}

void multiplyTilesFast(FastOperand left, FastOperand right, Tile &dst,
                       const std::byte *upcoming) {
  if (!fitsFloats(left.largestExponent, right.largestExponent)) {
    return multiplyInDoubles(left.tile, right.tile, dst);
  }
  // Denormals are zero, as they are to multiplyPairs.
  const unsigned modes = _mm_getcsr();
  _mm_setcsr(modes | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
  multiplyInFloats(reinterpret_cast<const float *>(left.tile.words),
                   reinterpret_cast<const float *>(right.tile.words),
                   reinterpret_cast<float *>(dst.words), upcoming);
  _mm_setcsr(modes);
}

void finishProducts(Tile &dst) {
  for (uint32_t i = 0; i < kTileElements; i += kLanes) {
    Store(clampAndFlush(Load(du, dst.words + i)), du, dst.words + i);
  }
}

} // namespace
} // namespace tilewright::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewright::sim {

HWY_EXPORT(multiplyTilesFast);
HWY_EXPORT(finishProducts);

void multiplyTilesFast(FastOperand left, FastOperand right,
                       Arithmetic arithmetic, Tile &dst,
                       const std::byte *upcoming) {
  // Products this far past f32's range can shift an infinite sum away to zero.
  constexpr uint32_t kLargestSum = 2 * 127 + 144;
  if (left.largestExponent + right.largestExponent > kLargestSum) {
    return multiplyTiles(left.tile, right.tile, arithmetic, dst);
  }
  HWY_DYNAMIC_DISPATCH(multiplyTilesFast)(left, right, dst, upcoming);
}

void finishProducts(Tile &dst) { HWY_DYNAMIC_DISPATCH(finishProducts)(dst); }

} // namespace tilewright::sim
#endif
