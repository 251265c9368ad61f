#include "runtime/devices/simulator/math/ThinProduct.h"

#include "runtime/devices/simulator/math/MatrixUnit.h"
#include "runtime/devices/simulator/math/Targets.h"

#include <algorithm>
#include <cstring>
#include <pmmintrin.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/devices/simulator/math/ThinProduct.cpp"
#include <hwy/foreach_target.h>

#include "runtime/devices/simulator/math/Lanes.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::sim::HWY_NAMESPACE {
namespace {

constexpr uint32_t kPairs = kTileSide / 2;
constexpr uint32_t kVectors = kTileSide / kLanes;

/// The right tile, with two neighbours along K in each word.
using Paired = uint32_t[kPairs][kTileSide];

HWY_INLINE void pair(const std::byte *from, Paired &to) {
  constexpr Rebind<uint16_t, decltype(du)> dHalf;
  const auto *halves = reinterpret_cast<const uint16_t *>(from);
  for (uint32_t k = 0; k < kTileSide; k += 2) {
    for (uint32_t col = 0; col < kTileSide; col += kLanes) {
      const uint16_t *first = halves + storedIndex(k, col);
      Store(Or(PromoteTo(du, LoadU(dHalf, first)),
               ShiftLeft<16>(PromoteTo(du, LoadU(dHalf, first + kFaceSide)))),
            du, to[k / 2] + col);
    }
  }
}

HWY_INLINE void pairTransposed(const std::byte *from, Paired &to) {
  using Quad [[gnu::vector_size(16), gnu::aligned(1), gnu::may_alias]] =
      uint32_t;
  for (uint32_t col = 0; col < kTileSide; col += 4) {
#pragma unroll
    for (uint32_t k = 0; k < kTileSide; k += 8) {
      const auto *rows = reinterpret_cast<const Quad *>(
          from + size_t{2} * storedIndex(col, k));
      const Quad low[] = {
          __builtin_shufflevector(rows[0], rows[2], 0, 4, 1, 5),
          __builtin_shufflevector(rows[0], rows[2], 2, 6, 3, 7)};
      const Quad high[] = {
          __builtin_shufflevector(rows[4], rows[6], 0, 4, 1, 5),
          __builtin_shufflevector(rows[4], rows[6], 2, 6, 3, 7)};
      for (uint32_t i = 0; i < 2; ++i) {
        *reinterpret_cast<Quad *>(to[k / 2 + 2 * i] + col) =
            __builtin_shufflevector(low[i], high[i], 0, 1, 4, 5);
        *reinterpret_cast<Quad *>(to[k / 2 + 2 * i + 1] + col) =
            __builtin_shufflevector(low[i], high[i], 2, 3, 6, 7);
      }
    }
  }
}

/// Adds to `count` rows of `sums` at once, in the order of multiplyPairs.
template <uint32_t count>
HWY_INLINE void addRows(const float *left, const Paired &right, uint32_t kept,
                        float *sums) {
  Floats totals[count * kVectors];
#pragma unroll
  for (uint32_t i = 0; i < count * kVectors; ++i) {
    totals[i] = Load(df, sums + i * kLanes);
  }
  for (uint32_t k = 0; k < kTileSide; k += 2) {
#pragma unroll
    for (uint32_t vector = 0; vector < kVectors; ++vector) {
      const Words both = Load(du, right[k / 2] + vector * kLanes);
      const Floats odd = asFloats(And(both, splat(kept & kBf16Bits)));
      const Floats even = asFloats(And(ShiftLeft<16>(both), splat(kept)));
#pragma unroll
      for (uint32_t row = 0; row < count; ++row) {
        Floats &total = totals[row * kVectors + vector];
        total = MulAdd(Set(df, left[row * kTileSide + k + 1]), odd, total);
        total = MulAdd(Set(df, left[row * kTileSide + k]), even, total);
      }
    }
  }
#pragma unroll
  for (uint32_t i = 0; i < count * kVectors; ++i) {
    Store(totals[i], df, sums + i * kLanes);
  }
}

/// Adds 2^128 times `terms` to some rows, which are most likely all alike.
HWY_INLINE void addHuge(const float *terms, uint32_t *first,
                        const uint32_t *end) {
  for (uint32_t col = 0; col < kTileSide; col += kLanes) {
    Words before = Not(Load(du, first + col));
    Words after = before;
    for (uint32_t *words = first + col; words < end; words += kTileSide) {
      if (const Words old = Load(du, words); !AllTrue(du, Eq(old, before))) {
        for (uint32_t i = 0; i < kLanes; ++i) {
          words[i] = std::bit_cast<uint32_t>(
              float(widen(words[i]) + terms[col + i] * 0x1p128));
        }
        before = old;
        after = Load(du, words);
      }
      Store(after, du, words);
    }
  }
}

void multiplyThin(const ThinTile &left, const std::byte *right, uint32_t kept,
                  bool isTransposed, Tile &dst) {
  HWY_ALIGN Paired paired;
  isTransposed ? pairTransposed(right, paired) : pair(right, paired);
  HWY_ALIGN float sums[ThinTile::kMostRows][kTileSide];
  for (uint32_t row = 0; row < left.count; ++row) {
    for (uint32_t col = 0; col < kTileSide; col += kLanes) {
      Store(left.isFinite[row]
                ? asFloats(Load(du, &dst.at(left.starts[row], col)))
                : Zero(df),
            df, sums[row] + col);
    }
  }
  const unsigned modes = _mm_getcsr();
  _mm_setcsr(modes | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
  uint32_t done = 0;
  for (; done + 2 <= left.count; done += 2) {
    addRows<2>(left.rows[done], paired, kept, sums[done]);
  }
  if (done < left.count) {
    addRows<1>(left.rows[done], paired, kept, sums[done]);
  }
  _mm_setcsr(modes);
  for (uint32_t row = 0; row < left.count; ++row) {
    uint32_t *first = &dst.at(left.starts[row], 0);
    if (left.isFinite[row]) {
      std::memcpy(first, sums[row], sizeof sums[row]);
    } else {
      addHuge(sums[row], first,
              dst.words + size_t{left.starts[row + 1]} * kTileSide);
    }
  }
}

bool fitsThin(const ThinTile &left, const std::byte *right) {
  const auto *halves = reinterpret_cast<const uint16_t *>(right);
  uint16_t largest = 0;
  for (uint32_t i = 0; i < kTileElements; ++i) {
    largest = std::max<uint16_t>(largest, halves[i] & 0x7f80);
  }
  // Past this, the product with an infinity needs the hardware's own rounding.
  constexpr uint32_t kLargestRight = 127 + 16;
  return largest >> 7 <= kLargestRight &&
         fitsFloats(left.largestExponent, largest >> 7);
}

} // namespace
} // namespace tilewright::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewright::sim {

HWY_EXPORT(multiplyThin);
HWY_EXPORT(fitsThin);

std::optional<ThinTile> ThinTile::of(const std::byte *from, uint32_t kept) {
  const auto *halves = reinterpret_cast<const uint16_t *>(from);
  auto repeats = [&](uint32_t row) {
    auto isSame = [&](uint32_t col) {
      return std::memcmp(halves + storedIndex(row, col),
                         halves + storedIndex(row - 1, col),
                         kFaceSide * sizeof *halves) == 0;
    };
    return isSame(0) && isSame(kFaceSide);
  };
  if ((halves[storedIndex(kTileSide - 1, 0)] & 0x7f80) != 0x7f80) {
    return std::nullopt;
  }
  std::optional<ThinTile> tile(std::in_place);
  for (uint32_t row = 0; row < kTileSide; ++row) {
    if (row != 0 && !tile->isFinite[tile->count - 1] && repeats(row)) {
      continue;
    }
    uint32_t least = 255;
    uint32_t largest = 0;
    uint32_t words[kTileSide];
    for (uint32_t face = 0; face < kTileSide; face += kFaceSide) {
      for (uint32_t col = 0; col < kFaceSide; ++col) {
        const uint32_t word =
            uint32_t{halves[storedIndex(row, face) + col]} << 16 & kept;
        const uint32_t exponent = word >> 23 & 255;
        least = std::min(least, exponent == 0 ? 255 : exponent);
        largest = std::max(largest, exponent);
        words[face + col] = exponent == 0     ? 0
                            : exponent == 255 ? word - (128 << 23)
                                              : word;
      }
    }
    if (tile->count == kMostRows || (largest == 255 && least != 255)) {
      return std::nullopt;
    }
    std::memcpy(tile->rows[tile->count], words, sizeof words);
    tile->isFinite[tile->count] = largest != 255;
    tile->largestExponent = std::max(tile->largestExponent, largest % 255);
    tile->starts[tile->count++] = row;
  }
  tile->starts[tile->count] = kTileSide;
  return tile;
}

bool fitsThin(const ThinTile &left, const std::byte *right) {
  return HWY_DYNAMIC_DISPATCH(fitsThin)(left, right);
}

void multiplyThin(const ThinTile &left, const std::byte *right, uint32_t kept,
                  bool isTransposed, Tile &dst) {
  HWY_DYNAMIC_DISPATCH(multiplyThin)(left, right, kept, isTransposed, dst);
}

} // namespace tilewright::sim
#endif
