// Tiles in registers, and what the unpacker and the packer do to them.
#pragma once

#include "runtime/devices/simulator/include/tilewright/sim/abi.h"

#include <bit>
#include <cstddef>

namespace tilewright::sim {

constexpr uint32_t kTileSide = 32;
constexpr uint32_t kFaceSide = 16;
constexpr uint32_t kTileElements = kTileSide * kTileSide;

/// A tile in a register: row-major, with a word for each element.
struct alignas(64) Tile {
  uint32_t words[kTileElements];

  uint32_t &at(uint32_t row, uint32_t col) {
    return words[row * kTileSide + col];
  }
};

/// Where an element lies in a stored tile, which is four 16x16 faces.
constexpr uint32_t storedIndex(uint32_t row, uint32_t col) {
  return 256 * (row / 16 * 2 + col / 16) + 16 * (row % 16) + col % 16;
}

/// A 16-bit DST holds Fp16 where the kernel's CBs give no other hint.
enum class DstFormat : uint8_t { F32, Bf16, Fp16 };

// Bit patterns of f32.
constexpr uint32_t kSign = 0x80000000;
constexpr uint32_t kInfinity = 0x7f800000;
constexpr uint32_t kSmallest = 0x00800000;
/// The hardware's fp16 has no infinity, and so one more binade.
constexpr uint32_t kLargestFp16 = std::bit_cast<uint32_t>(131008.0F);

/// The sign, the exponent and the first `bits` bits of a float's mantissa.
constexpr uint32_t keepMantissa(uint32_t bits) { return ~0U << (23 - bits); }
constexpr uint32_t kBf16Bits = keepMantissa(7);
constexpr uint32_t kTf32Bits = keepMantissa(10);

constexpr uint32_t keptBits(DstFormat format) {
  return format == DstFormat::F32    ? ~0U
         : format == DstFormat::Bf16 ? kBf16Bits
                                     : kTf32Bits;
}

/// How L1 holds a tile's elements.
enum class Encoding : uint8_t { Word, Bf16, UInt16, Bfp8, Bfp4 };

/// What happens to a float on its way out of L1, after truncation.
enum class Reading : uint8_t {
  Exact,
  /// The matrix unit's view, in which denormals are zero.
  Operand,
  /// Through the matrix unit into DST, where NaN becomes infinity.
  Result,
};

/// `rowStride` is the bytes from one row to the next, or zero for faces. For an
/// operand, this returns the largest biased exponent.
uint32_t unpackTile(const std::byte *from, Encoding encoding,
                    uint32_t rowStride, uint32_t kept, Reading reading,
                    Tile &to);
void packTile(const Tile &from, Encoding encoding, uint32_t rowStride,
              bool precise, std::byte *to);

// The rest is rare, and is not vectorised by hand.

/// Zeroes all but the elements in which a reduction leaves its result.
void maskReduction(TwAxis axis, Tile &tile);
/// Spreads column 0, row 0 or element (0,0).
void broadcastTile(TwAxis axis, Tile &tile);
void transposeTile(Tile &tile);
/// Saturates and flushes as the hardware's 5-bit exponent does.
void limitToFp16(Tile &tile);
/// tile += other, as the packer accumulates in L1.
void addTile(const Tile &other, bool integers, Tile &tile);

void unpackBlockFloat(const std::byte *from, Encoding encoding, Tile &to);
void packBlockFloat(const Tile &from, Encoding encoding, bool precise,
                    std::byte *to);

} // namespace tilewright::sim
