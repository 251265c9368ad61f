// The arithmetic of the unpacker, the matrix unit and the packer.
#pragma once

#include "runtime/simulator/include/tilewright/sim/abi.h"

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
  float value(uint32_t row, uint32_t col) const {
    return std::bit_cast<float>(words[row * kTileSide + col]);
  }
};

/// Where an element lies in a stored tile, which is four 16x16 faces.
constexpr uint32_t storedIndex(uint32_t row, uint32_t col) {
  return 256 * (row / 16 * 2 + col / 16) + 16 * (row % 16) + col % 16;
}

/// A 16-bit DST holds Fp16 where the kernel's CBs give no other hint.
enum class DstFormat : uint8_t { F32, Bf16, Fp16 };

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
  /// The matrix unit's view: denormals are zero, and infinities and NaNs are
  /// the largest number, so that zero times either is zero.
  Operand,
  /// Through the matrix unit into DST, where NaN becomes infinity.
  Result,
};

/// `rowStride` is the bytes from one row to the next, or zero for faces.
void unpackTile(const std::byte *from, Encoding encoding, uint32_t rowStride,
                uint32_t kept, Reading reading, Tile &to);
void packTile(const Tile &from, Encoding encoding, uint32_t rowStride,
              bool precise, std::byte *to);

/// Truncates a tile that is already in a register, to be an operand.
void makeOperand(const Tile &from, uint32_t kept, Tile &to);

/// The bits of each operand that the first phase of a multiply takes. Phase p
/// takes the rest of SrcA where p & 1, and the rest of SrcB where p & 2.
constexpr uint32_t kSrcAHighBits = keepMantissa(4);
constexpr uint32_t kSrcBHighBits = keepMantissa(6);

/// How results reach DST, which rounds ties away from zero.
struct Precision {
  uint32_t kept;
  /// A 16-bit DST rounds after each phase of a multiply. In a 32-bit one that
  /// hardly shows, so the phases there are one product of masked operands.
  uint32_t phases;
};

/// dst += left @ right, which a 32-bit DST must follow with finishProducts. It
/// meanwhile draws the 2 KiB at `upcoming` into the host's cache.
void multiplyTiles(const Tile &left, const Tile &right, Precision precision,
                   Tile &dst, const std::byte *upcoming);
/// Turns overflow into infinity, and underflow into zero.
void finishProducts(Tile &dst);
/// dst = (accumulate ? dst : 0) + (a op b), for Add, Sub and Mul.
void combineTiles(TwOp op, const Tile &a, const Tile &b, bool accumulate,
                  Precision precision, Tile &dst);

// The rest is rare, and is not vectorised by hand.

struct Reduction {
  TwOp op;
  TwAxis axis;
  Precision precision;
  /// The bits that survive when a partial result goes through SrcB.
  uint32_t keptInSource;
  /// The slot holds nothing yet.
  bool cleared;
};
void reduceTile(const Reduction &reduction, const Tile &data,
                const Tile &scaler, Tile &dst);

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
