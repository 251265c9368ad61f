#include "runtime/execution/BlockFloat.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tilewright {
namespace {

/// A tile starts with the exponent of each block, and goes on with the values.
constexpr size_t kBlocks = kTileElements / kFaceSide;
/// A value is its magnitude times two to the power of (exponent - kBias).
constexpr int kBias = 127 + 6;
constexpr int kSign = 0x80;
constexpr int kMaxMagnitude = 0x7f;

} // namespace

bool encodeBfp8(FloatTile values, std::byte *tile) {
  for (size_t block = 0; block < kBlocks; ++block) {
    const float *in = &values[block * kFaceSide];
    int exponent = 0;
    for (size_t i = 0; i < kFaceSide; ++i) {
      exponent = std::max(exponent, (std::bit_cast<int>(in[i]) >> 23) & 0xff);
    }
    if (exponent == 0xff) {
      return false;
    }
    tile[block] = static_cast<std::byte>(exponent);
    // The device takes denormals as zero.
    double scale = exponent ? std::ldexp(1.0, kBias - exponent) : 0;
    for (size_t i = 0; i < kFaceSide; ++i) {
      // The addition drops the fraction, rounding ties to even.
      double rounded = (std::abs(in[i]) * scale + 0x1p52) - 0x1p52;
      int magnitude = std::min(static_cast<int>(rounded), kMaxMagnitude);
      // A sign with no magnitude would mean minus infinity.
      tile[kBlocks + block * kFaceSide + i] = static_cast<std::byte>(
          magnitude | (in[i] < 0 && magnitude != 0 ? kSign : 0));
    }
  }
  return true;
}

void decodeBfp8(const std::byte *tile, FloatTile values) {
  for (size_t block = 0; block < kBlocks; ++block) {
    float scale = std::ldexp(1.0F, static_cast<int>(tile[block]) - kBias);
    for (size_t i = block * kFaceSide; i < (block + 1) * kFaceSide; ++i) {
      int code = static_cast<int>(tile[kBlocks + i]);
      float size = code == kSign ? INFINITY : (code & kMaxMagnitude) * scale;
      values[i] = code & kSign ? -size : size;
    }
  }
}

} // namespace tilewright
