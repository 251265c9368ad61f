// The matrix unit's arithmetic, which docs/numerics.md describes. An operand
// with an exponent of 0 is zero, and one with 255 is a large finite number.
#pragma once

#include "runtime/devices/simulator/math/TileMath.h"

namespace tilewright::sim {

/// The bits of each operand that the first phase of a multiply takes. Phase p
/// takes the rest of SrcA where p & 1, and the rest of SrcB where p & 2.
constexpr uint32_t kSrcAHighBits = keepMantissa(4);
constexpr uint32_t kSrcBHighBits = keepMantissa(6);
/// The bits that any phase takes.
constexpr uint32_t kSrcABits = keepMantissa(9);
constexpr uint32_t kSrcBBits = kTf32Bits;

/// What decides how results are rounded.
struct Arithmetic {
  DstFormat dst;
  /// From 1 at LoFi to 4 at HiFi4.
  uint32_t phases;
  /// Wormhole misreads a sum of exactly minus one last place.
  bool hasErratum;
};

// These give the hardware's bits.

/// dst += left @ right.
void multiplyTiles(const Tile &left, const Tile &right, Arithmetic arithmetic,
                   Tile &dst);
/// dst = (accumulate ? dst : 0) + (a op b), for Add, Sub and Mul.
void combineTiles(TwOp op, const Tile &a, const Tile &b, bool accumulate,
                  Arithmetic arithmetic, Tile &dst);
/// Adds to each of 16 `totals` a column of the face that starts at `face`,
/// weighted by 16 `weights`.
void sumColumns(const uint32_t *face, const uint32_t *weights,
                Arithmetic arithmetic, uint32_t *totals);

struct Reduction {
  TwOp op;
  TwAxis axis;
  Arithmetic arithmetic;
  /// The bits that survive when a partial result goes through SrcB.
  uint32_t keptInSource;
  /// The slot holds nothing yet.
  bool cleared;
};
void reduceTile(const Reduction &reduction, const Tile &data,
                const Tile &scaler, Tile &dst);

// These leave out the hardware's rounding, and are for a 32-bit DST.

/// An operand, cut to the bits that the fidelity's phases take.
struct FastOperand {
  const Tile &tile;
  /// As unpackTile returns it.
  uint32_t largestExponent;
};
/// Whether the products of operands with these largest exponents can neither
/// overflow, nor bring an infinity back down.
constexpr bool fitsFloats(uint32_t left, uint32_t right) {
  return left < 255 && right < 255 && left + right <= 2 * 127 + 96;
}
/// dst += left @ right, which finishProducts must follow. It meanwhile draws
/// the 2 KiB at `upcoming` into the host's cache.
void multiplyTilesFast(FastOperand left, FastOperand right,
                       Arithmetic arithmetic, Tile &dst,
                       const std::byte *upcoming);
/// Turns NaN into infinity, and underflow into zero.
void finishProducts(Tile &dst);

} // namespace tilewright::sim
