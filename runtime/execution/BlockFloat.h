// Bfp8_b and Bfp4_b: 16 values share an exponent, and each has a sign and 7 or
// 3 bits.
#pragma once

#include "runtime/binary/Layout.h"

namespace tilewright {

using FloatTile = std::span<float, kTileElements>;

inline bool isBlockFloat(fb::DataFormat format) {
  return format == fb::DataFormat::Bfp8_b || format == fb::DataFormat::Bfp4_b;
}

/// Rounds ties to even, as Metalium's host does. Returns false if the tile
/// holds an infinity or a NaN, which the format lacks.
bool encodeBlockFloats(fb::DataFormat format, FloatTile values,
                       std::byte *tile);
void decodeBlockFloats(fb::DataFormat format, const std::byte *tile,
                       FloatTile values);

} // namespace tilewright
