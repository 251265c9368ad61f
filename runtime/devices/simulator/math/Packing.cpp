// The unpacker and the packer: tiles from L1 to registers, and back.
#include "runtime/devices/simulator/math/TileMath.h"

#include "runtime/devices/simulator/math/Targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/devices/simulator/math/Packing.cpp"
#include <hwy/foreach_target.h>

#include "runtime/devices/simulator/math/Lanes.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::sim::HWY_NAMESPACE {
namespace {

constexpr Rebind<uint16_t, decltype(du)> dHalf;
constexpr Rebind<uint8_t, decltype(du)> dByte;

/// Calls `body(index in the tile, byte offset in L1)` for each vector.
template <uint32_t elementSize, typename Body>
HWY_INLINE void forEachVector(uint32_t rowStride, Body body) {
  constexpr uint32_t kFaceRow = kFaceSide * elementSize;
  constexpr uint32_t kFace = kFaceSide * kFaceRow;
  const uint32_t nextRow = rowStride ? rowStride : kFaceRow;
  const uint32_t rightHalf = rowStride ? kFaceRow : kFace;
  const uint32_t lowerHalf = rowStride ? kFaceSide * rowStride : 2 * kFace;
  for (uint32_t half = 0; half < 2; ++half) {
    for (uint32_t row = 0; row < kFaceSide; ++row) {
      const uint32_t index = (half * kFaceSide + row) * kTileSide;
      const size_t offset = half * lowerHalf + row * nextRow;
      for (uint32_t col = 0; col < kFaceSide; col += kLanes) {
        body(index + col, offset + col * elementSize);
        body(index + kFaceSide + col, offset + rightHalf + col * elementSize);
      }
    }
  }
}

template <typename Convert>
HWY_INLINE void unpackWith(const std::byte *from, Encoding encoding,
                           uint32_t rowStride, Tile &to, Convert convert) {
  auto loadHalves = [=](size_t offset) HWY_ATTR {
    const auto *halves = reinterpret_cast<const uint16_t *>(from + offset);
    return PromoteTo(du, LoadU(dHalf, halves));
  };
  uint32_t *out = to.words;
  if (encoding == Encoding::Word) {
    forEachVector<4>(rowStride, [=](uint32_t index, size_t offset) HWY_ATTR {
      const auto *words = reinterpret_cast<const uint32_t *>(from + offset);
      Store(convert(LoadU(du, words)), du, out + index);
    });
  } else if (encoding == Encoding::Bfp8) {
    // A byte of exponent for each row of a face, and then the elements.
    const auto *bytes = reinterpret_cast<const uint8_t *>(from);
    forEachVector<1>(0, [=](uint32_t index, size_t offset) HWY_ATTR {
      const Words codes = PromoteTo(du, LoadU(dByte, bytes + 64 + offset));
      // In integers, as an exponent of 255 is no infinity here.
      const Ints scaled =
          Add(BitCast(di, ConvertTo(df, asInts(And(codes, splat(127))))),
              Set(di, (bytes[offset / 16] - 133) * (1 << 23)));
      const Words size = IfThenElse(Eq(codes, splat(128)), splat(kInfinity),
                                    BitCast(du, Max(scaled, Zero(di))));
      Store(convert(IfThenZeroElse(
                Eq(codes, Zero(du)),
                OrAnd(size, ShiftLeft<24>(codes), splat(kSign)))),
            du, out + index);
    });
  } else if (encoding == Encoding::Bfp4) {
    unpackBlockFloat(from, encoding, to);
    for (uint32_t i = 0; i < kTileElements; i += kLanes) {
      Store(convert(Load(du, out + i)), du, out + i);
    }
  } else {
    const Words shift = splat(encoding == Encoding::Bf16 ? 16 : 0);
    forEachVector<2>(rowStride, [=](uint32_t index, size_t offset) HWY_ATTR {
      Store(convert(Shl(loadHalves(offset), shift)), du, out + index);
    });
  }
}

uint32_t unpackTile(const std::byte *from, Encoding encoding,
                    uint32_t rowStride, uint32_t kept, Reading reading,
                    Tile &to) {
  Words largest = Zero(du);
  if (reading == Reading::Exact) {
    unpackWith(from, encoding, rowStride, to,
               [=](Words words) HWY_ATTR { return And(words, splat(kept)); });
  } else if (reading == Reading::Result) {
    unpackWith(from, encoding, rowStride, to, [=](Words words) HWY_ATTR {
      return clampAndFlush(And(words, splat(kept)));
    });
  } else {
    unpackWith(from, encoding, rowStride, to, [&](Words words) HWY_ATTR {
      const Words exponent = exponentBits(words);
      largest = Max(largest, exponent);
      return IfThenZeroElse(Eq(exponent, Zero(du)), And(words, splat(kept)));
    });
  }
  return GetLane(MaxOfLanes(du, largest)) >> 23;
}

void packTile(const Tile &from, Encoding encoding, uint32_t rowStride,
              bool precise, std::byte *to) {
  const uint32_t *in = from.words;
  auto storeHalves = [=](Words words, size_t offset) HWY_ATTR {
    StoreU(DemoteTo(dHalf, BitCast(di, words)), dHalf,
           reinterpret_cast<uint16_t *>(to + offset));
  };
  switch (encoding) {
  case Encoding::Word:
    return forEachVector<4>(rowStride,
                            [=](uint32_t index, size_t offset) HWY_ATTR {
                              StoreU(Load(du, in + index), du,
                                     reinterpret_cast<uint32_t *>(to + offset));
                            });
  case Encoding::Bf16:
    return forEachVector<2>(
        rowStride, [=](uint32_t index, size_t offset) HWY_ATTR {
          const Words words = clampAndFlush(Load(du, in + index));
          storeHalves(ShiftRight<16>(Add(words, splat(0x8000))), offset);
        });
  case Encoding::UInt16:
    return forEachVector<2>(
        rowStride, [=](uint32_t index, size_t offset) HWY_ATTR {
          storeHalves(And(Load(du, in + index), splat(0xffff)), offset);
        });
  case Encoding::Bfp8:
  case Encoding::Bfp4:
    return packBlockFloat(from, encoding, precise, to);
  }
}

} // namespace
} // namespace tilewright::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewright::sim {

HWY_EXPORT(unpackTile);
HWY_EXPORT(packTile);

uint32_t unpackTile(const std::byte *from, Encoding encoding,
                    uint32_t rowStride, uint32_t kept, Reading reading,
                    Tile &to) {
  return HWY_DYNAMIC_DISPATCH(unpackTile)(from, encoding, rowStride, kept,
                                          reading, to);
}

void packTile(const Tile &from, Encoding encoding, uint32_t rowStride,
              bool precise, std::byte *to) {
  HWY_DYNAMIC_DISPATCH(packTile)(from, encoding, rowStride, precise, to);
}

} // namespace tilewright::sim
#endif
