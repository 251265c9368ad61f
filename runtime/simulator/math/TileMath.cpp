#include "runtime/simulator/math/TileMath.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tilewright::sim {
namespace {

constexpr uint32_t kSign = 0x80000000;
constexpr uint32_t kInfinity = 0x7f800000;
constexpr uint32_t kFaceRows = kTileElements / kFaceSide;
constexpr float kLargest = std::numeric_limits<float>::max();

uint32_t bitsOf(float value) { return std::bit_cast<uint32_t>(value); }
float floatOf(uint32_t bits) { return std::bit_cast<float>(bits); }

float roundToDst(float value, uint32_t kept) {
  if (!(std::abs(value) < kLargest)) {
    return floatOf((bitsOf(value) & kSign) | kInfinity);
  }
  return floatOf((bitsOf(value) + (~kept + 1) / 2) & kept);
}

/// The first element of one of the 64 face rows, in their stored order.
uint32_t faceRowStart(uint32_t faceRow) {
  const uint32_t face = faceRow / kFaceSide;
  return (face / 2 * kFaceSide + faceRow % kFaceSide) * kTileSide +
         face % 2 * kFaceSide;
}

float phasePart(float value, uint32_t highBits, bool low) {
  const float high = floatOf(bitsOf(value) & highBits);
  return low ? value - high : high;
}

/// A 16-bit DST rounds each term to the largest one's 11 bits before it adds.
float addNarrow(float a, float b, float c) {
  const float largest =
      std::max({std::abs(a), std::abs(b), std::abs(c), 0x1p-115F});
  const float step =
      floatOf(bitsOf(std::min(largest, kLargest)) & kInfinity) / 1024;
  auto steps = [&](float term) { return std::floor(term / step + 0.5F); };
  return (steps(a) + steps(b) + steps(c)) * step;
}

/// Folds the 16 values that `element` gives into `total`, as one instruction.
template <typename Element>
float pool(const Reduction &reduction, float total, const float *scales,
           Element element) {
  const auto [kept, phases] = reduction.precision;
  if (reduction.op == TwOp::ReduceMax) {
    for (uint32_t i = 0; i < kFaceSide; ++i) {
      // A maximum uses only the scaler's exponent.
      total =
          std::max(total, element(i) * floatOf(bitsOf(scales[i]) & kInfinity));
    }
    return roundToDst(total, kept);
  }
  for (uint32_t phase = 0; phase < phases; ++phase) {
    float groups[2] = {};
    for (uint32_t i = 0; i < kFaceSide; ++i) {
      groups[i / 8] += phases == 1
                           ? element(i) * scales[i]
                           : phasePart(element(i), kSrcAHighBits, phase & 1) *
                                 phasePart(scales[i], kSrcBHighBits, phase & 2);
    }
    total = roundToDst(kept == ~0U ? total + groups[0] + groups[1]
                                   : addNarrow(total, groups[0], groups[1]),
                       kept);
  }
  return total;
}

} // namespace

void reduceTile(const Reduction &reduction, const Tile &data,
                const Tile &scaler, Tile &dst) {
  // Row 0 of each face of the scaler weighs that face of the data.
  float scales[4][kFaceSide];
  for (uint32_t face = 0; face < 4; ++face) {
    for (uint32_t i = 0; i < kFaceSide; ++i) {
      scales[face][i] = floatOf(scaler.words[faceRowStart(face * 16) + i]);
    }
  }
  const float identity = reduction.op == TwOp::ReduceSum ? 0 : -kLargest;
  auto previous = [&](uint32_t row, uint32_t col) {
    return reduction.cleared ? identity : dst.value(row, col);
  };
  auto poolFace = [&](float total, uint32_t face, uint32_t line, bool byRow) {
    const uint32_t row = face / 2 * kFaceSide;
    const uint32_t col = face % 2 * kFaceSide;
    return pool(reduction, total, scales[face], [&](uint32_t i) {
      return byRow ? data.value(row + line, col + i)
                   : data.value(row + i, col + line);
    });
  };

  float columns[kFaceSide];
  for (uint32_t i = 0; i < kTileSide; ++i) {
    const uint32_t half = i / kFaceSide;
    const uint32_t line = i % kFaceSide;
    if (reduction.axis == TwAxis::Col) {
      const float top = poolFace(previous(0, i), half, line, false);
      dst.at(0, i) = bitsOf(poolFace(top, half + 2, line, false));
    } else if (reduction.axis == TwAxis::Row) {
      const float left = poolFace(previous(i, 0), 2 * half, line, true);
      dst.at(i, 0) = bitsOf(poolFace(left, 2 * half + 1, line, true)) &
                     reduction.keptInSource;
    } else if (half == 0) {
      float total = identity;
      for (uint32_t face = 0; face < 4; ++face) {
        total = poolFace(total, face, line, false);
      }
      columns[line] = floatOf(bitsOf(total) & reduction.keptInSource);
    }
  }
  if (reduction.axis == TwAxis::Scalar) {
    dst.at(0, 0) = bitsOf(pool(reduction, previous(0, 0), scales[3],
                               [&](uint32_t i) { return columns[i]; }));
  }
}

void maskReduction(TwAxis axis, Tile &tile) {
  for (uint32_t row = 0; row < kTileSide; ++row) {
    const uint32_t kept = row != 0 && axis != TwAxis::Row ? 0
                          : axis == TwAxis::Col           ? kTileSide
                                                          : 1;
    std::fill_n(&tile.at(row, 0) + kept, kTileSide - kept, 0);
  }
}

void broadcastTile(TwAxis axis, Tile &tile) {
  for (uint32_t row = 0; row < kTileSide; ++row) {
    uint32_t *words = &tile.at(row, 0);
    if (axis != TwAxis::Row) {
      const uint32_t word = axis == TwAxis::Col ? words[0] : tile.words[0];
      std::fill_n(words, kTileSide, word);
    } else if (row != 0) {
      std::copy_n(tile.words, kTileSide, words);
    }
  }
}

void transposeTile(Tile &tile) {
  using Quad [[gnu::vector_size(16), gnu::may_alias]] = uint32_t;
  auto quad = [&](uint32_t row, uint32_t col) -> Quad & {
    return *reinterpret_cast<Quad *>(&tile.at(row, col));
  };
  auto transposed = [&](uint32_t row, uint32_t col, Quad *out) {
    // Interleaving rows 0 with 2 and 1 with 3, twice over, transposes them.
    auto interleave = [](Quad a, Quad b, Quad c, Quad d, Quad *to) {
      to[0] = __builtin_shufflevector(a, c, 0, 4, 1, 5);
      to[1] = __builtin_shufflevector(a, c, 2, 6, 3, 7);
      to[2] = __builtin_shufflevector(b, d, 0, 4, 1, 5);
      to[3] = __builtin_shufflevector(b, d, 2, 6, 3, 7);
    };
    interleave(quad(row, col), quad(row + 1, col), quad(row + 2, col),
               quad(row + 3, col), out);
    interleave(out[0], out[1], out[2], out[3], out);
  };
  for (uint32_t row = 0; row < kTileSide; row += 4) {
    for (uint32_t col = row; col < kTileSide; col += 4) {
      Quad upper[4];
      Quad lower[4];
      transposed(row, col, upper);
      transposed(col, row, lower);
      for (uint32_t i = 0; i < 4; ++i) {
        quad(col + i, row) = upper[i];
        quad(row + i, col) = lower[i];
      }
    }
  }
}

void limitToFp16(Tile &tile) {
  const uint32_t largest = bitsOf(131008);
  const uint32_t smallest = bitsOf(0x1p-14F);
  for (uint32_t &word : tile.words) {
    const uint32_t size = word & ~kSign;
    word = size < smallest ? 0 : (word & kSign) | std::min(size, largest);
  }
}

void addTile(const Tile &other, bool integers, Tile &tile) {
  for (uint32_t i = 0; i < kTileElements; ++i) {
    uint32_t &word = tile.words[i];
    word = integers ? word + other.words[i]
                    : bitsOf(floatOf(word) + floatOf(other.words[i]));
  }
}

void unpackBlockFloat(const std::byte *from, Encoding encoding, Tile &to) {
  const uint32_t width = encoding == Encoding::Bfp8 ? 8 : 4;
  const uint32_t signBit = 1U << (width - 1);
  for (uint32_t i = 0; i < kTileElements; ++i) {
    const uint32_t code =
        uint32_t(from[kFaceRows + i * width / 8]) >> (i * width % 8) &
        (2 * signBit - 1);
    const float size =
        code == signBit
            ? floatOf(kInfinity)
            : std::ldexp(float(code & ~signBit),
                         int(from[i / kFaceSide]) - 125 - int(width));
    to.words[faceRowStart(i / kFaceSide) + i % kFaceSide] =
        bitsOf(code & signBit ? -size : size);
  }
}

void packBlockFloat(const Tile &from, Encoding encoding, bool precise,
                    std::byte *to) {
  const uint32_t width = encoding == Encoding::Bfp8 ? 8 : 4;
  std::fill_n(to + kFaceRows, kTileElements * width / 8, std::byte{0});
  for (uint32_t faceRow = 0; faceRow < kFaceRows; ++faceRow) {
    const uint32_t *words = from.words + faceRowStart(faceRow);
    uint32_t sizes[kFaceSide];
    for (uint32_t i = 0; i < kFaceSide; ++i) {
      const uint32_t size = std::min(words[i] & ~kSign, kInfinity);
      sizes[i] =
          precise ? size & kBf16Bits : (size + 0x10000) & keepMantissa(6);
    }
    const uint32_t exponent = *std::max_element(sizes, sizes + kFaceSide) >> 23;
    to[faceRow] = std::byte(exponent);
    for (uint32_t i = 0; i < kFaceSide; ++i) {
      const uint32_t gap = std::min(exponent - (sizes[i] >> 23), 16U);
      const uint32_t halves =
          sizes[i] >> 23 == 0 ? 0 : (0x80 | (sizes[i] >> 16 & 0x7f)) >> gap;
      uint32_t code = std::min((halves + 1) / 2, 127U) >> (8 - width);
      if (code != 0) {
        code |= words[i] >> 31 << (width - 1);
      }
      const uint32_t bit = (faceRow * kFaceSide + i) * width;
      to[kFaceRows + bit / 8] |= std::byte(code << bit % 8);
    }
  }
}

} // namespace tilewright::sim
