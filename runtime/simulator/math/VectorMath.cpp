// The hot loops, compiled for each vector width and chosen at run time.
#include "runtime/simulator/math/TileMath.h"

// Each target costs build time, and those between these gain little.
#define HWY_DISABLED_TARGETS                                                   \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 |     \
   HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/simulator/math/VectorMath.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilewright::sim::HWY_NAMESPACE {
namespace {

using namespace hwy::HWY_NAMESPACE;

// A vector never spans more than one row of a face.
constexpr CappedTag<uint32_t, kFaceSide> du;
constexpr RebindToSigned<decltype(du)> di;
constexpr RebindToFloat<decltype(du)> df;
constexpr Rebind<uint16_t, decltype(du)> dHalf;
constexpr Rebind<uint8_t, decltype(du)> dByte;
constexpr uint32_t kLanes = MaxLanes(du);
using Words = Vec<decltype(du)>;
using Floats = Vec<decltype(df)>;

constexpr uint32_t kSign = 0x80000000;
constexpr uint32_t kInfinity = 0x7f800000;
constexpr uint32_t kLargest = kInfinity - 1;
constexpr uint32_t kSmallest = 0x00800000;

HWY_INLINE Words splat(uint32_t word) { return Set(du, word); }
HWY_INLINE Floats asFloats(Words words) { return BitCast(df, words); }
HWY_INLINE Words magnitude(Words words) { return AndNot(splat(kSign), words); }

HWY_INLINE auto isBelow(Words magnitudes, uint32_t limit) {
  return RebindMask(du, Lt(BitCast(di, magnitudes), BitCast(di, splat(limit))));
}

/// Caps magnitudes at `limit`, and makes denormals and -0 into +0.
HWY_INLINE Words clampAndFlush(Words words, uint32_t limit) {
  const Words size = magnitude(words);
  return IfThenZeroElse(isBelow(size, kSmallest),
                        OrAnd(Min(size, splat(limit)), words, splat(kSign)));
}

HWY_INLINE Words roundAway(Words words, uint32_t kept) {
  return And(Add(words, splat((~kept + 1) / 2)), splat(kept));
}

/// What DST keeps of a result. The largest number stood for infinity.
HWY_INLINE Words toDst(Floats values, uint32_t kept) {
  const Words words = BitCast(du, values);
  const Words size = magnitude(words);
  const Words capped =
      IfThenElse(isBelow(size, kLargest), size, splat(kInfinity));
  return IfThenZeroElse(isBelow(size, kSmallest),
                        OrAnd(roundAway(capped, kept), words, splat(kSign)));
}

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
      const Floats fraction = Mul(
          ConvertTo(df, BitCast(di, And(codes, splat(127)))), Set(df, 0x1p-6F));
      const Floats scale = asFloats(splat(uint32_t{bytes[offset / 16]} << 23));
      const Words size = IfThenElse(Eq(codes, splat(128)), splat(kInfinity),
                                    BitCast(du, Mul(fraction, scale)));
      Store(convert(IfThenZeroElse(
                Eq(codes, Zero(du)),
                OrAnd(size, ShiftLeft<24>(codes), splat(kSign)))),
            du, out + index);
    });
  } else {
    const Words shift = splat(encoding == Encoding::Bf16 ? 16 : 0);
    forEachVector<2>(rowStride, [=](uint32_t index, size_t offset) HWY_ATTR {
      Store(convert(Shl(loadHalves(offset), shift)), du, out + index);
    });
  }
}

void makeOperand(const Tile &from, uint32_t kept, Tile &to) {
  for (uint32_t i = 0; i < kTileElements; i += kLanes) {
    const Words words = And(Load(du, from.words + i), splat(kept));
    Store(clampAndFlush(words, kLargest), du, to.words + i);
  }
}

/// Whether a bf16 tile has only zeros and normal numbers, as most do. It is
/// quicker to find that out than to treat each element.
HWY_INLINE bool isOrdinary(const std::byte *from) {
  constexpr CappedTag<int16_t, 2 * kFaceSide> d;
  const auto *halves = reinterpret_cast<const int16_t *>(from);
  auto largest = Zero(d);
  auto smallest = Zero(d);
  for (uint32_t i = 0; i < kTileElements; i += MaxLanes(d)) {
    const auto size = And(LoadU(d, halves + i), Set(d, 0x7fff));
    largest = Max(largest, size);
    // The sum wraps, so that zero becomes the largest value.
    smallest = Min(smallest, Add(size, Set(d, 0x7fff)));
  }
  return AllTrue(d, And(Lt(largest, Set(d, 0x7f80)),
                        Gt(smallest, Set(d, INT16_MIN + 0x7e))));
}

void unpackTile(const std::byte *from, Encoding encoding, uint32_t rowStride,
                uint32_t kept, Reading reading, Tile &to) {
  if (encoding == Encoding::Bfp4) {
    unpackBlockFloat(from, encoding, to);
    if (reading == Reading::Operand) {
      HWY_NAMESPACE::makeOperand(to, kept, to);
    }
  } else if (reading == Reading::Exact ||
             (reading == Reading::Operand && encoding == Encoding::Bf16 &&
              isOrdinary(from))) {
    unpackWith(from, encoding, rowStride, to,
               [=](Words words) HWY_ATTR { return And(words, splat(kept)); });
  } else {
    const uint32_t limit = reading == Reading::Operand ? kLargest : kInfinity;
    unpackWith(from, encoding, rowStride, to, [=](Words words) HWY_ATTR {
      return clampAndFlush(And(words, splat(kept)), limit);
    });
  }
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
          const Words words = clampAndFlush(Load(du, in + index), kInfinity);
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

/// Adds to `rows` rows of two vectors, held in registers, `depth` steps of K.
template <uint32_t rows, uint32_t depth>
HWY_INLINE void sumProducts(const float *left, const float *right,
                            Floats (&sums)[rows][2]) {
#pragma unroll 4
  for (uint32_t k = 0; k < depth; ++k) {
    const Floats first = Load(df, right + k * kTileSide);
    const Floats second = Load(df, right + k * kTileSide + kLanes);
#pragma unroll
    for (uint32_t row = 0; row < rows; ++row) {
      const Floats factor = Set(df, left[row * kTileSide + k]);
      sums[row][0] = MulAdd(factor, first, sums[row][0]);
      sums[row][1] = MulAdd(factor, second, sums[row][1]);
    }
  }
}

/// Where vector `i` of a block that is two vectors wide starts.
constexpr uint32_t inBlock(uint32_t i) {
  return i / 2 * kTileSide + i % 2 * kLanes;
}

template <uint32_t rows>
HWY_INLINE void multiplyBlock(const float *left, const float *right,
                              float *dst) {
  Floats sums[rows][2];
#pragma unroll
  for (uint32_t i = 0; i < 2 * rows; ++i) {
    sums[i / 2][i % 2] = Load(df, dst + inBlock(i));
  }
  sumProducts<rows, kTileSide>(left, right, sums);
#pragma unroll
  for (uint32_t i = 0; i < 2 * rows; ++i) {
    Store(sums[i / 2][i % 2], df, dst + inBlock(i));
  }
}

HWY_INLINE void multiplyWide(const float *left, const float *right, float *dst,
                             const std::byte *upcoming) {
  // As many rows as the registers hold, and then the rest in fours.
  constexpr uint32_t kRows = kLanes == 16 ? 8 : 6;
  constexpr uint32_t kTall = kLanes == 16 ? 32 : 24;
  for (uint32_t col = 0; col < kTileSide; col += 2 * kLanes) {
    for (uint32_t row = 0; row < kTall; row += kRows) {
      for (uint32_t line = 0; line < kLanes / 2; ++line, upcoming += 64) {
        __builtin_prefetch(upcoming, 0, 2);
      }
      multiplyBlock<kRows>(left + row * kTileSide, right + col,
                           dst + row * kTileSide + col);
    }
    for (uint32_t row = kTall; row < kTileSide; row += 4) {
      multiplyBlock<4>(left + row * kTileSide, right + col,
                       dst + row * kTileSide + col);
    }
  }
}

void finishProducts(Tile &dst) {
  for (uint32_t i = 0; i < kTileElements; i += kLanes) {
    Store(toDst(asFloats(Load(du, dst.words + i)), ~0U), du, dst.words + i);
  }
}

/// A 16-bit DST rounds each term to the largest one's 11 bits before it adds.
HWY_INLINE Floats addNarrow(Floats a, Floats b, Floats c) {
  const Words largest = BitCast(du, Max(Max(Abs(a), Abs(b)), Abs(c)));
  const Words exponent =
      Max(And(largest, splat(kInfinity)), splat(12 * kSmallest));
  const Words step = Sub(exponent, splat(10 * kSmallest));
  const Floats inverse = asFloats(Sub(splat(254 * kSmallest), step));
  auto steps = [&](Floats term) HWY_ATTR {
    return Floor(MulAdd(term, inverse, Set(df, 0.5F)));
  };
  return Mul(Add(Add(steps(a), steps(b)), steps(c)), asFloats(step));
}

/// One instruction, which takes a face's width of K as two groups.
HWY_INLINE void multiplyNarrow(const float *left, const float *right,
                               uint32_t kept, float *dst) {
  constexpr uint32_t kGroup = kFaceSide / 2;
  for (uint32_t col = 0; col < kTileSide; col += 2 * kLanes) {
    for (uint32_t row = 0; row < kTileElements; row += 2 * kTileSide) {
      Floats groups[2][2][2];
#pragma unroll
      for (uint32_t group = 0; group < 2; ++group) {
        auto &sums = groups[group];
        sums[0][0] = sums[0][1] = sums[1][0] = sums[1][1] = Zero(df);
        sumProducts<2, kGroup>(left + row + group * kGroup,
                               right + group * kGroup * kTileSide + col, sums);
      }
#pragma unroll
      for (uint32_t i = 0; i < 4; ++i) {
        float *at = dst + row + col + inBlock(i);
        const Floats sum = addNarrow(Load(df, at), groups[0][i / 2][i % 2],
                                     groups[1][i / 2][i % 2]);
        Store(asFloats(toDst(sum, kept)), df, at);
      }
    }
  }
}

/// The part of an operand that a phase takes.
HWY_INLINE Floats phasePart(Words words, uint32_t highBits, bool low) {
  const Floats high = asFloats(And(words, splat(highBits)));
  return low ? Sub(asFloats(words), high) : high;
}

void multiplyTiles(const Tile &left, const Tile &right, Precision precision,
                   Tile &dst, const std::byte *upcoming) {
  auto *c = reinterpret_cast<float *>(dst.words);
  if (precision.kept == ~0U) {
    return multiplyWide(reinterpret_cast<const float *>(left.words),
                        reinterpret_cast<const float *>(right.words), c,
                        upcoming);
  }
  HWY_ALIGN float a[kTileElements];
  HWY_ALIGN float b[kTileElements];
  for (uint32_t phase = 0; phase < precision.phases; ++phase) {
    for (uint32_t i = 0; i < kTileElements; i += kLanes) {
      Store(phasePart(Load(du, left.words + i), kSrcBHighBits, phase & 2), df,
            a + i);
      Store(phasePart(Load(du, right.words + i), kSrcAHighBits, phase & 1), df,
            b + i);
    }
    for (uint32_t k = 0; k < kTileSide; k += kFaceSide) {
      multiplyNarrow(a + k, b + k * kTileSide, precision.kept, c);
    }
  }
}

/// The adder first rounds the smaller operand to the larger's 11 bits.
HWY_INLINE Floats addOnGrid(Words a, Words b) {
  const auto swap =
      RebindMask(du, Lt(BitCast(di, magnitude(a)), BitCast(di, magnitude(b))));
  const Words large = IfThenElse(swap, b, a);
  const Words small = IfThenElse(swap, a, b);
  const Words exponent = And(large, splat(kInfinity));
  const Words gap = ShiftRight<23>(Sub(exponent, And(small, splat(kInfinity))));
  const Words mantissa = OrAnd(splat(kSmallest), small, splat(kSmallest - 1));
  const Words halves = Shr(mantissa, Min(Add(gap, splat(12)), splat(31)));
  const Words steps = IfThenZeroElse(Eq(magnitude(small), Zero(du)),
                                     ShiftRight<1>(Add(halves, splat(1))));
  const Floats fraction =
      Mul(ConvertTo(df, BitCast(di, steps)), Set(df, 0x1p-10F));
  const Floats rounded =
      Min(Mul(fraction, asFloats(exponent)), asFloats(splat(kLargest)));
  return Add(asFloats(large),
             asFloats(OrAnd(BitCast(du, rounded), small, splat(kSign))));
}

void combineTiles(TwOp op, const Tile &a, const Tile &b, bool accumulate,
                  Precision precision, Tile &dst) {
  const Words flip = splat(op == TwOp::Sub ? kSign : 0);
  for (uint32_t i = 0; i < kTileElements; i += kLanes) {
    const Words x = Load(du, a.words + i);
    const Words y = Load(du, b.words + i);
    Words total = accumulate ? Load(du, dst.words + i) : Zero(du);
    auto add = [&](Floats term) HWY_ATTR {
      total = toDst(Add(asFloats(total), term), precision.kept);
    };
    if (op != TwOp::Mul) {
      add(addOnGrid(x, Xor(y, flip)));
    } else if (precision.phases == 1) {
      add(Mul(asFloats(x), asFloats(y)));
    } else {
      for (uint32_t phase = 0; phase < precision.phases; ++phase) {
        add(Mul(phasePart(x, kSrcAHighBits, phase & 1),
                phasePart(y, kSrcBHighBits, phase & 2)));
      }
    }
    Store(total, du, dst.words + i);
  }
}

} // namespace
} // namespace tilewright::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewright::sim {

HWY_EXPORT(unpackTile);
HWY_EXPORT(packTile);
HWY_EXPORT(makeOperand);
HWY_EXPORT(multiplyTiles);
HWY_EXPORT(finishProducts);
HWY_EXPORT(combineTiles);

void unpackTile(const std::byte *from, Encoding encoding, uint32_t rowStride,
                uint32_t kept, Reading reading, Tile &to) {
  HWY_DYNAMIC_DISPATCH(unpackTile)(from, encoding, rowStride, kept, reading,
                                   to);
}

void packTile(const Tile &from, Encoding encoding, uint32_t rowStride,
              bool precise, std::byte *to) {
  HWY_DYNAMIC_DISPATCH(packTile)(from, encoding, rowStride, precise, to);
}

void makeOperand(const Tile &from, uint32_t kept, Tile &to) {
  HWY_DYNAMIC_DISPATCH(makeOperand)(from, kept, to);
}

void multiplyTiles(const Tile &left, const Tile &right, Precision precision,
                   Tile &dst, const std::byte *upcoming) {
  HWY_DYNAMIC_DISPATCH(multiplyTiles)(left, right, precision, dst, upcoming);
}

void finishProducts(Tile &dst) { HWY_DYNAMIC_DISPATCH(finishProducts)(dst); }

void combineTiles(TwOp op, const Tile &a, const Tile &b, bool accumulate,
                  Precision precision, Tile &dst) {
  HWY_DYNAMIC_DISPATCH(combineTiles)(op, a, b, accumulate, precision, dst);
}

} // namespace tilewright::sim
#endif
