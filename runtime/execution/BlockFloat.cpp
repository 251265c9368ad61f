#include "runtime/execution/BlockFloat.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tilewright {
namespace {

/// A tile starts with the exponent of each block, and goes on with the values,
/// from the low bits of each byte up.
constexpr size_t kBlocks = kTileElements / kFaceSide;

template <int Bits> struct Codec {
  /// A value is its magnitude times two to the power of (exponent - kBias).
  static constexpr int kBias = 127 + Bits - 2;
  static constexpr int kSign = 1 << (Bits - 1);
  static constexpr int kMaxMagnitude = kSign - 1;

  static bool encode(FloatTile values, std::byte *tile) {
    std::fill_n(tile + kBlocks, kTileElements * Bits / 8, std::byte());
    for (size_t block = 0; block < kBlocks; ++block) {
      size_t first = block * kFaceSide;
      int exponent = 0;
      for (float value : values.subspan(first, kFaceSide)) {
        exponent = std::max(exponent, (std::bit_cast<int>(value) >> 23) & 0xff);
      }
      if (exponent == 0xff) {
        return false;
      }
      tile[block] = static_cast<std::byte>(exponent);
      // The device takes denormals as zero.
      double scale = exponent ? std::ldexp(1.0, kBias - exponent) : 0;
      for (size_t i = first; i < first + kFaceSide; ++i) {
        // The addition drops the fraction, rounding ties to even.
        double rounded = (std::abs(values[i]) * scale + 0x1p52) - 0x1p52;
        int magnitude = std::min(static_cast<int>(rounded), kMaxMagnitude);
        // A sign with no magnitude would mean minus infinity.
        int code = magnitude | (values[i] < 0 && magnitude != 0 ? kSign : 0);
        tile[kBlocks + i * Bits / 8] |=
            static_cast<std::byte>(code << (i * Bits % 8));
      }
    }
    return true;
  }

  static void decode(const std::byte *tile, FloatTile values) {
    for (size_t block = 0; block < kBlocks; ++block) {
      float scale = std::ldexp(1.0F, static_cast<int>(tile[block]) - kBias);
      for (size_t i = block * kFaceSide; i < (block + 1) * kFaceSide; ++i) {
        int code =
            static_cast<int>(tile[kBlocks + i * Bits / 8]) >> (i * Bits % 8) &
            (kSign | kMaxMagnitude);
        float size = code == kSign ? INFINITY : (code & kMaxMagnitude) * scale;
        values[i] = code & kSign ? -size : size;
      }
    }
  }
};

} // namespace

bool encodeBlockFloats(fb::DataFormat format, FloatTile values,
                       std::byte *tile) {
  return format == fb::DataFormat::Bfp8_b ? Codec<8>::encode(values, tile)
                                          : Codec<4>::encode(values, tile);
}

void decodeBlockFloats(fb::DataFormat format, const std::byte *tile,
                       FloatTile values) {
  format == fb::DataFormat::Bfp8_b ? Codec<8>::decode(tile, values)
                                   : Codec<4>::decode(tile, values);
}

} // namespace tilewright
