// The fast product of bf16 tiles, by the host's instruction for two steps of K.
// It gives the bits of multiplyTilesFast, and needs no unpacking to f32.
#pragma once

#include "runtime/devices/simulator/math/TileMath.h"

namespace tilewright::sim {

/// A tile with two neighbours along K in each word.
struct alignas(64) PairedTile {
  uint32_t words[kTileElements / 2];
};

enum class Side : uint8_t { Left, Right, TransposedRight };

/// Whether the two functions below can run on this host, and gain by it.
bool hasPairedProducts();

/// As unpackTile does for a bf16 operand.
uint32_t pairTile(const std::byte *from, uint32_t kept, Side side,
                  PairedTile &to);

/// dst += left @ right, for operands that `fitsFloats`.
void multiplyPairs(const PairedTile &left, const PairedTile &right, Tile &dst);

} // namespace tilewright::sim
