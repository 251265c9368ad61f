// The matrix unit, bit for bit. Each instruction adds two terms to an element
// of DST. This is worked out in integers, which serves any operands, and for
// matmuls of numbers that are far from f32's limits, more quickly in floats.
#include "runtime/devices/simulator/math/MatrixUnit.h"

#include "runtime/devices/simulator/math/Targets.h"

#include <algorithm>
#include <span>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/devices/simulator/math/MatrixUnit.cpp"
#include <hwy/foreach_target.h>

#include "runtime/devices/simulator/math/Lanes.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::sim::HWY_NAMESPACE {
namespace {

constexpr int kBias = 127;
constexpr uint32_t kMaxPhases = 4;
/// How many products make a term, and how many terms a tile's K makes.
constexpr uint32_t kGroup = 8;
constexpr uint32_t kGroups = kTileSide / kGroup;
/// The bits below the binary point in a term, and in the adder.
constexpr int kTermPlaces = 10;
constexpr int kAdderPlaces = 23;

/// By how many binades a phase's products lie below the first phase's.
constexpr int phaseOffset(uint32_t phase) {
  return (phase & 1 ? 5 : 0) + (phase & 2 ? 7 : 0);
}

HWY_INLINE Ints ints(int value) { return Set(di, value); }

/// Negates `values` where `signs` has its top bit set.
HWY_INLINE Ints withSign(Ints values, Words signs) {
  const Ints negative = BroadcastSignBit(asInts(signs));
  return Sub(Xor(values, negative), negative);
}

/// values / 2^places, to the nearest integer, with ties upwards.
HWY_INLINE Ints shiftRounding(Ints values, Ints places) {
  const Ints halves = Shr(Add(values, values), Min(places, ints(31)));
  return ShiftRight<1>(Add(halves, ints(1)));
}

/// Adds two terms and DST's old value, all counted in the adder's last place.
/// Returns twice the sum, rounded to DST's precision with ties away from zero.
HWY_INLINE Words addAligned(Ints first, Ints second, Ints old,
                            Arithmetic arithmetic) {
  if (arithmetic.dst != DstFormat::F32) {
    // The adder of a 16-bit DST is no wider than a term.
    constexpr int kStep = 1 << (kAdderPlaces - kTermPlaces);
    auto narrow = [](Ints term) HWY_ATTR {
      return And(Add(term, ints(kStep / 2)), ints(-kStep));
    };
    const Ints sum = Add(Add(narrow(first), narrow(second)),
                         narrow(Add(old, BroadcastSignBit(old))));
    const uint32_t kept = keptBits(arithmetic.dst);
    const Words twice = BitCast(du, ConvertTo(df, Add(sum, sum)));
    return And(Add(twice, splat((~kept + 1) / 2)), splat(kept));
  }
  Ints sum = Add(Add(first, second), old);
  // Wormhole counts the leading bits of -1 wrongly, by 27.
  sum = IfThenElse(Eq(sum, ints(arithmetic.hasErratum ? -1 : INT32_MIN)),
                   ints(-(1 << 27)), sum);
  // An extra low bit breaks the ties that the conversion would take to even.
  const Ints size = Abs(sum);
  const Ints twice = Add(Add(size, size), Min(ShiftRight<24>(size), ints(1)));
  return OrAnd(BitCast(du, ConvertTo(df, twice)), BitCast(du, sum),
               splat(kSign));
}

// In integers.

/// value * 2^(exponent - kBias - kTermPlaces). The exponent need not be that of
/// the value's leading bit, and even a zero's exponent sets the adder's grid.
struct Term {
  Ints exponent;
  Ints value;
};

HWY_INLINE Ints exponentOf(Words words) {
  return asInts(ShiftRight<23>(exponentBits(words)));
}

/// With 23 bits below the binary point.
HWY_INLINE Ints significandOf(Words words) {
  return IfThenZeroElse(
      Eq(exponentOf(words), Zero(di)),
      asInts(OrAnd(splat(kSmallest), words, splat(kSmallest - 1))));
}

/// The largest exponent that is too small for a format.
constexpr int underflowOf(DstFormat format) {
  return format == DstFormat::Fp16 ? kBias - 15 : 0;
}

/// One instruction's work on a vector of DST.
HWY_INLINE Words accumulate(Term first, Term second, Words dst,
                            Arithmetic arithmetic) {
  const Ints top = Max(Max(first.exponent, second.exponent), exponentOf(dst));
  auto align = [=](Term term) HWY_ATTR {
    return shiftRounding(ShiftLeft<kAdderPlaces - kTermPlaces>(term.value),
                         Sub(top, term.exponent));
  };
  const Ints old = shiftRounding(significandOf(dst), Sub(top, exponentOf(dst)));
  const Words twice =
      addAligned(align(first), align(second), withSign(old, dst), arithmetic);

  const Ints exponent =
      Add(exponentOf(twice), Sub(top, ints(kBias + kAdderPlaces + 1)));
  const bool isFp16 = arithmetic.dst == DstFormat::Fp16;
  const Ints size = IfThenElse(
      Gt(exponent, ints(isFp16 ? kBias + 16 : 254)),
      ints(isFp16 ? kLargestFp16 : kInfinity),
      OrAnd(ShiftLeft<23>(exponent), asInts(twice), ints(kSmallest - 1)));
  const auto isKept = And(Gt(exponent, ints(underflowOf(arithmetic.dst))),
                          Gt(exponentOf(twice), Zero(di)));
  return BitCast(
      du, IfThenElseZero(isKept, OrAnd(size, asInts(twice), ints(INT32_MIN))));
}

using PhaseTerms = std::array<Term, kMaxPhases>;

/// Each phase's sum of srcA(k) * srcB(k) for k below `count`. A product is
/// rounded to the last place of the largest one, with ties away from zero.
template <uint32_t count, typename SrcA, typename SrcB>
HWY_INLINE PhaseTerms sumProducts(SrcA srcA, SrcB srcB, Arithmetic arithmetic) {
  Ints exponents[count];
  Ints top = Zero(di);
  for (uint32_t k = 0; k < count; ++k) {
    const Ints a = exponentOf(srcA(k));
    const Ints b = exponentOf(srcB(k));
    // Where an operand is zero, this is too far below any other to matter.
    exponents[k] = IfThenElse(Eq(Min(a, b), Zero(di)), ints(-kBias),
                              Add(a, Sub(b, ints(kBias))));
    top = Max(top, exponents[k]);
  }

  PhaseTerms terms = {};
  for (uint32_t k = 0; k < count; ++k) {
    auto bits = [](Words words, int lowest, int width) HWY_ATTR {
      const Ints significand = asInts(Or(words, splat(kSmallest)));
      return And(ShiftRightSame(significand, lowest), ints((1 << width) - 1));
    };
    const Words a = srcA(k);
    const Words b = srcB(k);
    const Ints aParts[] = {bits(a, 19, 5), bits(a, 14, 5)};
    const Ints bParts[] = {bits(b, 17, 7), ShiftLeft<3>(bits(b, 13, 4))};
#pragma unroll
    for (uint32_t phase = 0; phase < kMaxPhases; ++phase) {
      const Ints size = shiftRounding(Mul(aParts[phase % 2], bParts[phase / 2]),
                                      Sub(top, exponents[k]));
      terms[phase].value = Add(terms[phase].value, withSign(size, Xor(a, b)));
    }
  }
  for (uint32_t phase = 0; phase < kMaxPhases; ++phase) {
    const Ints exponent = Sub(top, ints(phaseOffset(phase)));
    const auto isKept = Gt(exponent, ints(underflowOf(arithmetic.dst)));
    terms[phase] = {IfThenElseZero(isKept, exponent),
                    IfThenElseZero(isKept, terms[phase].value)};
  }
  return terms;
}

/// Adds weights[k] * (row k of `columns`) to a vector of `totals`. All of K
/// goes through one phase before any goes through the next.
template <uint32_t groups>
HWY_INLINE void addWeightedRows(const uint32_t *columns,
                                const uint32_t *weights, Arithmetic arithmetic,
                                uint32_t *totals) {
  PhaseTerms terms[groups];
  for (PhaseTerms &group : terms) {
    group = sumProducts<kGroup>(
        [=](uint32_t k) HWY_ATTR { return Load(du, columns + k * kTileSide); },
        [=](uint32_t k) HWY_ATTR { return splat(weights[k]); }, arithmetic);
    columns += kGroup * kTileSide;
    weights += kGroup;
  }
  Words total = LoadU(du, totals);
  for (uint32_t phase = 0; phase < arithmetic.phases; ++phase) {
    for (uint32_t group = 0; group < groups; group += 2) {
      total = accumulate(terms[group][phase], terms[group + 1][phase], total,
                         arithmetic);
    }
  }
  StoreU(total, du, totals);
}

void sumColumns(const uint32_t *face, const uint32_t *weights,
                Arithmetic arithmetic, uint32_t *totals) {
  for (uint32_t col = 0; col < kFaceSide; col += kLanes) {
    addWeightedRows<2>(face + col, weights, arithmetic, totals + col);
  }
}

/// The smaller operand is rounded to the larger's last place.
HWY_INLINE Term sumOperands(Words a, Words b) {
  const Ints top = Max(exponentOf(a), exponentOf(b));
  auto align = [=](Words words) HWY_ATTR {
    const Ints size =
        ShiftRight<kAdderPlaces - kTermPlaces>(significandOf(words));
    return withSign(shiftRounding(size, Sub(top, exponentOf(words))), words);
  };
  return {top, Add(align(a), align(b))};
}

void combineTiles(TwOp op, const Tile &a, const Tile &b, bool accumulates,
                  Arithmetic arithmetic, Tile &dst) {
  const Words flip = splat(op == TwOp::Sub ? kSign : 0);
  for (uint32_t i = 0; i < kTileElements; i += kLanes) {
    const Words x = Load(du, a.words + i);
    const Words y = Xor(Load(du, b.words + i), flip);
    Words total = accumulates ? Load(du, dst.words + i) : Zero(du);
    if (op == TwOp::Mul) {
      const PhaseTerms terms =
          sumProducts<1>([=](uint32_t) HWY_ATTR { return x; },
                         [=](uint32_t) HWY_ATTR { return y; }, arithmetic);
      for (uint32_t phase = 0; phase < arithmetic.phases; ++phase) {
        total = accumulate(terms[phase], {}, total, arithmetic);
      }
    } else {
      total = accumulate(sumOperands(x, y), {}, total, arithmetic);
    }
    Store(total, du, dst.words + i);
  }
}

// In floats.

/// The least and the greatest exponent, unbiased.
struct Range {
  int least;
  int greatest;
};

/// Within these, no step below overflows or loses a bit to underflow.
constexpr Range kOperandRange = {-96, 126};
constexpr Range kProductRange = {-72, 90};
constexpr Range kDstRange = {-90, 100};

constexpr uint32_t powerOfTwo(int exponent) {
  return uint32_t(exponent + kBias) << 23;
}

/// The exponents of a tile's elements other than zero.
HWY_INLINE Range rangeOf(const Tile &tile) {
  Words least = splat(~0U);
  Words greatest = Zero(du);
  for (uint32_t i = 0; i < kTileElements; i += kLanes) {
    const Words size = magnitude(Load(du, tile.words + i));
    // Zero wraps round.
    least = Min(least, Sub(size, splat(1)));
    greatest = Max(greatest, size);
  }
  return {int((uint64_t{GetLane(MinOfLanes(du, least))} + 1) >> 23) - kBias,
          int(GetLane(MaxOfLanes(du, greatest)) >> 23) - kBias};
}

/// Whether each element of a row is +0 or has its exponent in `range`.
HWY_INLINE bool liesIn(const uint32_t *row, Range range) {
  auto fits = FirstN(di, kLanes);
  for (uint32_t col = 0; col < kTileSide; col += kLanes) {
    const Words words = Load(du, row + col);
    const Ints exponent = Sub(exponentOf(words), ints(kBias));
    fits = And(fits, Or(Eq(asInts(words), Zero(di)),
                        And(Gt(exponent, ints(range.least - 1)),
                            Lt(exponent, ints(range.greatest + 1)))));
  }
  return AllTrue(di, fits);
}

/// Highway's own conversion spends four more instructions on saturating.
HWY_INLINE Ints truncate(Floats values) {
  using From [[gnu::vector_size(sizeof(Floats))]] = float;
  using To [[gnu::vector_size(sizeof(Ints))]] = int32_t;
  return __builtin_bit_cast(
      Ints, __builtin_convertvector(__builtin_bit_cast(From, values), To));
}

/// A product of tiles, each of whose multiplies is one multiply-add.
///
/// A float sum that starts at 1.5 * 2^23 times a term's last place rounds each
/// product to that place, as the hardware does. Ties would go to even, so SrcA
/// is made larger by a part too small to move anything but a tie.
class FloatProduct {
public:
  FloatProduct(const Tile &left, const Tile &right,
               std::span<const uint8_t> rows) {
    for (uint32_t i = 0; i < kTileElements; i += kLanes) {
      split(Load(du, right.words + i), kSrcAHighBits, kSrcABits, 1 + 0x1p-15F,
            srcA, i);
    }
    for (uint32_t k = 0; k < kFaceSide; ++k) {
      const uint32_t first = (k / kGroup * kFaceSide + k % kGroup) * kTileSide;
      for (uint32_t col = 0; col < kTileSide; col += kLanes) {
        const uint32_t *words = right.words + first + col;
        Store(pairExponents(Load(du, words),
                            Load(du, words + kGroup * kTileSide), kBias),
              du, srcAExponents + k * kTileSide + col);
      }
    }
    for (const uint32_t row : rows) {
      // The pairs at the end of a row are never used.
      uint32_t words[kTileSide + kGroup] = {};
      std::copy_n(left.words + row * kTileSide, kTileSide, words);
      for (uint32_t k = 0; k < kTileSide; k += kLanes) {
        const Words first = LoadU(du, words + k);
        split(first, kSrcBHighBits, kSrcBBits, 1, srcB, row * kTileSide + k);
        Store(pairExponents(first, LoadU(du, words + k + kGroup), 0), du,
              srcBExponents + row * kTileSide + k);
      }
    }
  }

  /// So many rows at a time keep the host's multipliers busy.
  static constexpr uint32_t kRows = 4;

  /// Adds to one vector in each of kRows rows, which need not differ.
  HWY_INLINE void addTo(Tile &dst, const uint8_t *rows, uint32_t col,
                        Arithmetic arithmetic) const {
    Words tops[2][kRows];
    Floats totals[kRows];
#pragma unroll
    for (uint32_t i = 0; i < kRows; ++i) {
      tops[0][i] = largestExponents(rows[i], col, 0);
      tops[1][i] = largestExponents(rows[i], col, 1);
      totals[i] = asFloats(Load(du, &dst.at(rows[i], col)));
    }
    for (uint32_t step = 0; step < 2 * arithmetic.phases; ++step) {
      const uint32_t phase = step / 2;
      const uint32_t half = step % 2;
      const Words offset = splat(phaseOffset(phase) << 23);
      Words powers[kRows][2];
      Floats sums[kRows][2];
#pragma unroll
      for (uint32_t i = 0; i < kRows; ++i) {
        powers[i][0] = Sub(ShiftLeft<16>(tops[half][i]), offset);
        powers[i][1] = Sub(exponentBits(tops[half][i]), offset);
        sums[i][0] = startOfSum(powers[i][0]);
        sums[i][1] = startOfSum(powers[i][1]);
      }
      const float *a = srcA[phase % 2] + half * kFaceSide * kTileSide + col;
      const float *b = srcB[phase / 2] + half * kFaceSide;
#pragma unroll
      for (uint32_t k = 0; k < kFaceSide; ++k) {
        const Floats factors = Load(df, a + k * kTileSide);
#pragma unroll
        for (uint32_t i = 0; i < kRows; ++i) {
          Floats &sum = sums[i][k / kGroup];
          sum = MulAdd(Set(df, b[rows[i] * kTileSide + k]), factors, sum);
        }
      }
#pragma unroll
      for (uint32_t i = 0; i < kRows; ++i) {
        totals[i] = addSums(sums[i], powers[i], totals[i], arithmetic);
      }
    }
#pragma unroll
    for (uint32_t i = 0; i < kRows; ++i) {
      Store(BitCast(du, totals[i]), du, &dst.at(rows[i], col));
    }
  }

private:
  /// What the first phase takes of each element, and the rest.
  using Parts = float[2][kTileElements];
  static constexpr Repartition<int16_t, decltype(du)> kHalves = {};

  static HWY_INLINE void split(Words words, uint32_t highBits, uint32_t bits,
                               float factor, Parts &parts, uint32_t index) {
    const Floats high = asFloats(And(words, splat(highBits)));
    const Floats low = Sub(asFloats(And(words, splat(bits))), high);
    Store(Mul(high, Set(df, factor)), df, parts[0] + index);
    Store(Mul(low, Set(df, factor)), df, parts[1] + index);
  }

  /// The exponents at the same place in an instruction's two groups, less
  /// `bias`, as the halves of a word. That of zero is the least there is.
  static HWY_INLINE Words pairExponents(Words first, Words second, int bias) {
    const auto pair = BitCast(
        kHalves, Or(ShiftRight<16>(exponentBits(first)), exponentBits(second)));
    return BitCast(du,
                   IfThenElse(Eq(pair, Zero(kHalves)), Set(kHalves, INT16_MIN),
                              Sub(pair, Set(kHalves, bias << 7))));
  }

  /// The largest product's exponent in each group of one half of K. Groups of
  /// zeros get one whose grid is too fine to round anything.
  HWY_INLINE Words largestExponents(uint32_t row, uint32_t col,
                                    uint32_t half) const {
    auto top = Set(kHalves, powerOfTwo(kDstRange.least) >> 16);
#pragma unroll
    for (uint32_t k = 0; k < kGroup; ++k) {
      const Words a =
          Load(du, srcAExponents + (half * kGroup + k) * kTileSide + col);
      const Words b =
          splat(srcBExponents[row * kTileSide + half * kFaceSide + k]);
      top = Max(top, SaturatedAdd(BitCast(kHalves, a), BitCast(kHalves, b)));
    }
    return BitCast(du, top);
  }

  static HWY_INLINE Floats startOfSum(Words power) {
    return asFloats(Add(power, splat((23 - kTermPlaces) << 23 | 1 << 22)));
  }

  /// As `accumulate`. `powers` has 2^exponent for each sum.
  static HWY_INLINE Floats addSums(const Floats (&sums)[2],
                                   const Words (&powers)[2], Floats total,
                                   Arithmetic arithmetic) {
    const Words words = BitCast(du, total);
    const Words top = Max(Max(powers[0], powers[1]), exponentBits(words));
    const Floats scale =
        asFloats(Sub(splat(powerOfTwo(kAdderPlaces + kBias)), top));
    auto align = [&](uint32_t group) HWY_ATTR {
      const Floats term = Sub(sums[group], startOfSum(powers[group]));
      return truncate(Floor(MulAdd(term, scale, Set(df, 0.5F))));
    };
    // A whole half would also round up the odd integers above 2^23.
    const Floats underHalf = CopySignToAbs(Set(df, 0x1.fffffep-2F), total);
    const Ints old = truncate(MulAdd(total, scale, underHalf));
    return Mul(asFloats(addAligned(align(0), align(1), old, arithmetic)),
               asFloats(Sub(top, splat((kAdderPlaces + 1) << 23))));
  }

  HWY_ALIGN Parts srcA;
  HWY_ALIGN Parts srcB;
  HWY_ALIGN uint32_t srcAExponents[kTileElements / 2];
  HWY_ALIGN uint32_t srcBExponents[kTileElements];
};

void multiplyTiles(const Tile &left, const Tile &right, Arithmetic arithmetic,
                   Tile &dst) {
  const Range found = rangeOf(right);
  const bool rightIsZero = found.greatest == -kBias;
  const bool rightFits = found.least >= kOperandRange.least &&
                         found.greatest <= kOperandRange.greatest;
  const Range leftRange = {
      std::max(kOperandRange.least, kProductRange.least - found.least),
      std::min(kOperandRange.greatest,
               kProductRange.greatest - found.greatest)};
  constexpr Range kZeros = {1, 0};

  // Rows are told apart, since padding is often zeros and may be anything.
  uint8_t rows[kTileSide + FloatProduct::kRows];
  uint32_t count = 0;
  for (uint32_t row = 0; row < kTileSide; ++row) {
    const uint32_t *weights = left.words + row * kTileSide;
    const bool dstFits =
        arithmetic.dst != DstFormat::Fp16 && liesIn(&dst.at(row, 0), kDstRange);
    if (dstFits && (rightIsZero || liesIn(weights, kZeros))) {
      continue;
    }
    if (dstFits && rightFits && liesIn(weights, leftRange)) {
      rows[count++] = row;
      continue;
    }
    for (uint32_t col = 0; col < kTileSide; col += kLanes) {
      addWeightedRows<kGroups>(right.words + col, weights, arithmetic,
                               &dst.at(row, col));
    }
  }
  if (count == 0) {
    return;
  }
  const FloatProduct product(left, right, {rows, count});
  std::fill_n(rows + count, FloatProduct::kRows, rows[count - 1]);
  for (uint32_t first = 0; first < count; first += FloatProduct::kRows) {
    for (uint32_t col = 0; col < kTileSide; col += kLanes) {
      product.addTo(dst, rows + first, col, arithmetic);
    }
  }
}

} // namespace
} // namespace tilewright::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewright::sim {

HWY_EXPORT(multiplyTiles);
HWY_EXPORT(combineTiles);
HWY_EXPORT(sumColumns);

void multiplyTiles(const Tile &left, const Tile &right, Arithmetic arithmetic,
                   Tile &dst) {
  HWY_DYNAMIC_DISPATCH(multiplyTiles)(left, right, arithmetic, dst);
}

void combineTiles(TwOp op, const Tile &a, const Tile &b, bool accumulate,
                  Arithmetic arithmetic, Tile &dst) {
  HWY_DYNAMIC_DISPATCH(combineTiles)(op, a, b, accumulate, arithmetic, dst);
}

void sumColumns(const uint32_t *face, const uint32_t *weights,
                Arithmetic arithmetic, uint32_t *totals) {
  HWY_DYNAMIC_DISPATCH(sumColumns)(face, weights, arithmetic, totals);
}

} // namespace tilewright::sim
#endif
