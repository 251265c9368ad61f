// The fast product where the left tile has few rows in use. Its padding is
// poison or what was computed from that, which would otherwise need doubles
// throughout.
#pragma once

#include "runtime/devices/simulator/math/TileMath.h"

#include <optional>

namespace tilewright::sim {

/// The distinct rows of such a tile.
struct ThinTile {
  static constexpr uint32_t kMostRows = 10;

  /// Nothing unless a stored bf16 tile has so few, ends with padding, and has
  /// no row with both finite and other numbers. `kept` is as for unpackTile.
  static std::optional<ThinTile> of(const std::byte *from, uint32_t kept);

  /// Those that are not finite are divided by 2^128.
  alignas(64) float rows[kMostRows][kTileSide];
  bool isFinite[kMostRows];
  /// Each stands for the tile's rows from one of these up to the next.
  uint32_t starts[kMostRows + 1];
  uint32_t count;
  /// Of the finite rows.
  uint32_t largestExponent;
};

/// Whether the product with a stored bf16 tile can be taken this way.
bool fitsThin(const ThinTile &left, const std::byte *right);

/// dst += left @ right. The finite rows get the bits of multiplyTilesFast.
void multiplyThin(const ThinTile &left, const std::byte *right, uint32_t kept,
                  bool isTransposed, Tile &dst);

} // namespace tilewright::sim
