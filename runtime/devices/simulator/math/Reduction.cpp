// reduce_tile, as the vendor's library builds it from the instruction that
// pools the columns of one face.
#include "runtime/devices/simulator/math/MatrixUnit.h"

#include <algorithm>

namespace tilewright::sim {
namespace {

/// What a maximum reads from a cleared slot.
constexpr uint32_t kLowest = ~0U;

/// Orders floats by their bits, so that a NaN lies beyond its infinity.
int32_t rank(uint32_t word) { return word & kSign ? word ^ ~kSign : word; }

/// A maximum uses only the exponent of a weight.
uint32_t scaleByExponent(uint32_t word, uint32_t weight) {
  if ((weight & kInfinity) == 0) {
    return kLowest;
  }
  return (word & kInfinity) == 0
             ? 0
             : (word & ~kInfinity) |
                   ((word + (weight & kInfinity) - 0x3f800000) & kInfinity);
}

void pool(const Reduction &reduction, const uint32_t *face,
          const uint32_t *weights, uint32_t *totals) {
  if (reduction.op == TwOp::ReduceSum) {
    return sumColumns(face, weights, reduction.arithmetic, totals);
  }
  for (uint32_t row = 0; row < kFaceSide; ++row) {
    for (uint32_t col = 0; col < kFaceSide; ++col) {
      totals[col] = std::ranges::max(
          {totals[col],
           scaleByExponent(face[row * kTileSide + col], weights[row])},
          {}, rank);
    }
  }
  for (uint32_t col = 0; col < kFaceSide; ++col) {
    totals[col] &= kTf32Bits;
  }
}

constexpr uint32_t faceStart(uint32_t down, uint32_t across) {
  return (down * kTileSide + across) * kFaceSide;
}

} // namespace

void reduceTile(const Reduction &reduction, const Tile &data,
                const Tile &scaler, Tile &dst) {
  const uint32_t identity = reduction.op == TwOp::ReduceSum ? 0 : kLowest;
  auto totalsAt = [&](uint32_t start) {
    if (reduction.cleared) {
      std::fill_n(dst.words + start, kFaceSide, identity);
    }
    return dst.words + start;
  };
  // Row 0 of each face of the scaler weighs that face of the data.
  auto poolFace = [&](uint32_t start, uint32_t *totals) {
    pool(reduction, data.words + start, scaler.words + start, totals);
  };

  if (reduction.axis == TwAxis::Col) {
    for (uint32_t across = 0; across < 2; ++across) {
      uint32_t *totals = totalsAt(faceStart(0, across));
      poolFace(faceStart(0, across), totals);
      poolFace(faceStart(1, across), totals);
    }
    return;
  }
  Tile turned = data;
  if (reduction.axis == TwAxis::Row) {
    transposeTile(turned);
    for (uint32_t down = 0; down < 2; ++down) {
      // The totals build up in a row, and are then copied to the column.
      uint32_t *totals = totalsAt(faceStart(down, 0));
      for (uint32_t across = 0; across < 2; ++across) {
        pool(reduction, turned.words + faceStart(across, down),
             scaler.words + faceStart(down, across), totals);
      }
      for (uint32_t i = 0; i < kFaceSide; ++i) {
        const uint32_t word = totals[i] & reduction.keptInSource;
        totals[i * kTileSide] = totals[i] =
            (word & kSign) | std::min(word & ~kSign, kInfinity);
      }
    }
    return;
  }
  uint32_t columns[kFaceSide];
  std::ranges::fill(columns, identity);
  for (uint32_t face = 0; face < 4; ++face) {
    poolFace(faceStart(face / 2, face % 2), columns);
  }
  for (uint32_t i = 0; i < kFaceSide; ++i) {
    turned.at(i, 0) = columns[i] & reduction.keptInSource;
  }
  pool(reduction, turned.words, scaler.words + faceStart(1, 1), totalsAt(0));
}

} // namespace tilewright::sim
