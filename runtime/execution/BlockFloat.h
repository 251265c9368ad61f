// Bfp8_b: 16 values share an exponent, and each has a sign and 7 bits.
#pragma once

#include "runtime/binary/Layout.h"

namespace tilewright {

using FloatTile = std::span<float, kTileElements>;

/// Rounds ties to even, as Metalium's host does. Returns false if the tile
/// holds an infinity or a NaN, which the format lacks.
bool encodeBfp8(FloatTile values, std::byte *tile);
void decodeBfp8(const std::byte *tile, FloatTile values);

} // namespace tilewright
