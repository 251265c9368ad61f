#include "runtime/devices/simulator/math/TileMath.h"

#include <algorithm>

namespace tilewright::sim {
namespace {

constexpr uint32_t kFaceRows = kTileElements / kFaceSide;

uint32_t bitsOf(float value) { return std::bit_cast<uint32_t>(value); }
float floatOf(uint32_t bits) { return std::bit_cast<float>(bits); }

/// The first element of one of the 64 face rows, in their stored order.
uint32_t faceRowStart(uint32_t faceRow) {
  const uint32_t face = faceRow / kFaceSide;
  return (face / 2 * kFaceSide + faceRow % kFaceSide) * kTileSide +
         face % 2 * kFaceSide;
}

} // namespace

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
  const uint32_t smallest = bitsOf(0x1p-14F);
  for (uint32_t &word : tile.words) {
    const uint32_t size = word & ~kSign;
    word = size < smallest ? 0 : (word & kSign) | std::min(size, kLargestFp16);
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
    // In integers, as an exponent of 255 is no infinity here.
    const int32_t scaled =
        int32_t(bitsOf(float(code & ~signBit))) +
        (int(from[i / kFaceSide]) - 125 - int(width)) * (1 << 23);
    const uint32_t size = code == signBit ? kInfinity
                          : code == 0     ? 0
                                          : std::max(scaled, 0);
    to.words[faceRowStart(i / kFaceSide) + i % kFaceSide] =
        size | (code & signBit ? kSign : 0);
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
