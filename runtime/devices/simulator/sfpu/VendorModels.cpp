// The formulas of Metalium 0.59's SFPU functions, so that a simulated kernel
// shows the errors that a card would. This is compiled for each SIMD target.

#include "runtime/devices/simulator/sfpu/Precompiled.h"

#include "tilewright/sfpu/exponential.h"
#include "tilewright/sfpu/typecast.h"
#include "tilewright/sim/vendor_sfpu.h"

namespace tilewright::sim {
namespace {

using namespace tw::detail;
using tw::vendor::Model;

sfpi_inline vFloat pick(host::Condition c, vFloat ifTrue, vFloat ifFalse) {
  return host::Register{host::blend(c.mask, ifTrue.words, ifFalse.words)};
}

sfpi_inline vFloat roundHalfAway(vFloat x) {
  return reinterpret<vFloat>(float_to_fp16b(x, 0));
}

/// Newton steps from a constant guess, on the magnitude alone.
sfpi_inline vFloat coarseReciprocal(vFloat x, int steps) {
  vFloat minus = setexp(setsgn(x, 1), 126);
  vFloat y = 1.442695f;
  for (int i = 0; i < steps; i++) {
    y = y * (minus * y + 2.0f);
  }
  vInt exponent = exexp(y) - exexp(x) + 126;
  return pick(exponent < 0, 0.0f, setexp(y, exponent));
}

sfpi_inline vFloat recipTile(vFloat x) {
  const TwSfpuState &state = *twSfpuState();
  vFloat y = setsgn(coarseReciprocal(x, state.approximate ? 2 : 3), x);
  return state.is32Bit || state.approximate ? y : roundHalfAway(y);
}

/// A parabola below 1, squared once for each binade above.
sfpi_inline vFloat expTile(vFloat x) {
  vInt exponent = exexp(x);
  vFloat y = pick(exponent >= 0, setexp(absolute(x), 126), absolute(x));
  y = y * (y * vConst0p8373 + s2vFloat16b(0.863281)) + 1.0f;
  for (int i = 0; i < 8; i++) {
    y = pick(exponent >= i, y * y, y);
  }
  return pick(x < 0.0f, coarseReciprocal(y, 3), y);
}

sfpi_inline vFloat sqrtTile(vFloat x) {
  if (twSfpuState()->approximate) {
    return asFloat(shiftRight(asInt(x) + kOne, 1));
  }
  vFloat y = asFloat(vInt(0x5f370000) - shiftRight(asInt(x), 1));
  for (int i = 0; i < 2; i++) {
    y = (y * y * (x * -0.5f) + 1.5f) * y;
  }
  return pick(x != 0.0f, y * x, x);
}

sfpi_inline vFloat rsqrtTile(vFloat x) {
  vFloat y = pick(x > 1.0f, coarseReciprocal(x, 3), 1.0f);
  TW_NO_UNROLL
  for (int i = 0; i < 25; i++) {
    y = y * (1.5f - x * 0.5f * y * y);
  }
  return pick(x == 0.0f, infinity(), y);
}

sfpi_inline vFloat logTile(vFloat x) {
  vFloat y = polynomial(setexp(x, 127), 0.1058f, -0.7166f, 2.0871f, -1.4753f);
  return pick(x == 0.0f, -infinity(),
              smallIntToFloat(exexp(x)) * 0.692871f + y);
}

/// One line of a lookup table, which holds from `start` to the next one's.
struct Segment {
  float start;
  float slope;
  float offset;
};

template <int N>
sfpi_inline vFloat piecewise(vFloat x, const Segment (&segments)[N]) {
  vFloat y;
#pragma unroll
  for (const Segment &segment : segments) {
    y = pick(magnitude(x) >= pattern(segment.start),
             absolute(x) * segment.slope + segment.offset, y);
  }
  return y;
}

constexpr Segment kTanh[] = {
    {0, 0.90625f, 0}, {1, 0.09375f, 0.8125f}, {2, 0, 1}};
constexpr Segment kSigmoid[] = {
    {0, 0.2265625f, 0}, {1, 0.265625f, -0.046875f}, {2, 0, 0.5f}};
constexpr Segment kGelu[] = {
    {0, 0.19274902f, -1.0442734e-4f}, {0.5f, 0.49389648f, -0.16040039f},
    {1, 0.61865234f, -0.27954102f},   {1.5f, 0.60986328f, -0.26342773f},
    {2, 0.54003906f, -0.11938477f},   {3, 0.5f, 0}};

/// Extends a distribution function from |x| to x.
sfpi_inline vFloat mirror(vFloat y, vFloat x) {
  return pick(x < 0.0f, 1.0f - y, y);
}

sfpi_inline vFloat sigmoidTile(vFloat x) {
  vFloat z = absolute(x);
  vFloat middle = polynomial(z, 0.00144462f, -0.01055479f, -0.01203685f,
                             0.24300185f, 0.50437757f);
  return mirror(
      pick(z >= 5.0f, 1.0f, pick(z > 1.0f, middle, z * 0.229f + 0.5f)), x);
}

sfpi_inline vFloat geluTile(vFloat x) {
  vFloat z = absolute(x);
  vFloat y = pick(z < 2.5f,
                  polynomial(z, 0.0122792f, -0.05281024f, -0.03048313f,
                             0.41314081f, 0.49866379f),
                  z * 0.44656975f + 0.58216001f);
  return mirror(pick(y > 1.0f, 1.0f, y), x) * x;
}

sfpi_inline vFloat erfTile(vFloat x) {
  vFloat z = absolute(x);
  vFloat low = polynomial(z, 0.166342190f, -0.476685015f, 0.0275416549f,
                          1.12544048f, 0.0000661338118f);
  vFloat high = polynomial(z, -0.03170029f, 0.31310241f, -1.1603072f,
                           1.91684792f, -0.19469693f);
  return setsgn(pick(z >= 3.0f, 1.0f, pick(z >= 1.0f, high, low)), x);
}

/// sin(pi * x), with the whole part of x saturating at 32767.
sfpi_inline vFloat sineOfHalfTurns(vFloat x) {
  vInt whole = float_to_int16(x, 0);
  x = x - int32_to_float(whole, 0);
  vFloat y =
      twSfpuState()->approximate
          ? polynomial(x * x, 0x1.29cf02p+1f, -0x1.4954d4p+2f, 0x1.92149p+1f)
          : polynomial(x * x, 0x1.406628p-4f, -0x9.93f86p-4f, 0x2.8cd64p+0f,
                       -0x5.2aef6p+0f, 0x3.243f6cp+0f);
  return asFloat(asInt(x * y) ^ (whole << 31));
}

sfpi_inline vFloat divTile(vFloat a, vFloat b) {
  vFloat byZero = pick(a == 0.0f, notANumber(), setsgn(infinity(), a));
  vFloat y = a * setsgn(coarseReciprocal(b, 4), b);
  return pick(b == 0.0f, byZero, pick(a == b, 1.0f, y));
}

sfpi_inline vFloat wholePower(vFloat x, uint32_t exponent) {
  vFloat y = 1.0f;
  for (; exponent != 0; exponent--) {
    y = y * x;
  }
  return y;
}

template <bool Larger> sfpi_inline vFloat ordered(vFloat low, vFloat high) {
  vec_min_max(low, high);
  return Larger ? high : low;
}

/// The magnitude of the lowest integer does not fit, and reads as zero.
sfpi_inline vFloat intToFloat(vInt x) {
  return setsgn(int32_to_float(sfpi::abs(x), 0), x) + 0.0f;
}

#define TW_CASE(name, ...)                                                     \
  if constexpr (M == Model::name) {                                            \
    return __VA_ARGS__;                                                        \
  }

/// `y` is the second slot, or the scalar.
template <Model M> sfpi_inline vFloat floatModel(vFloat x, vFloat y) {
  constexpr float kInversePi = 0.31830987f;
  TW_CASE(Exp, expTile(x))
  TW_CASE(Recip, recipTile(x))
  TW_CASE(Sqrt, sqrtTile(x))
  TW_CASE(Rsqrt, rsqrtTile(x))
  TW_CASE(Log, logTile(x))
  TW_CASE(Tanh, setsgn(piecewise(x, kTanh), x))
  TW_CASE(Sigmoid, sigmoidTile(x))
  TW_CASE(SigmoidTable, setsgn(piecewise(x, kSigmoid), x) + 0.5f)
  TW_CASE(Silu, x * sigmoidTile(x))
  TW_CASE(Gelu, geluTile(x))
  TW_CASE(GeluTable, x * 0.5f + piecewise(x, kGelu))
  TW_CASE(Sin, sineOfHalfTurns(x * kInversePi))
  TW_CASE(Cos, sineOfHalfTurns(x * kInversePi + 0.5f))
  TW_CASE(Erf, erfTile(x))
  TW_CASE(Erfc, 1.0f - erfTile(x))
  TW_CASE(Abs, sfpi::abs(x))
  TW_CASE(Negative, -x)
  TW_CASE(Square, x * x)
  TW_CASE(Sign, pick(magnitude(x) == 0, 0.0f, setsgn(vFloat(1.0f), x)))
  TW_CASE(Identity, x)
  TW_CASE(ReluMin, pick(x < y, y, x))
  TW_CASE(ReluMax, ordered<true>(pick(x > y, y, x), 0.0f))
  TW_CASE(LeakyRelu, pick(x < 0.0f, x * y, x))
  TW_CASE(Eqz, pick(x == 0.0f, 1.0f, 0.0f))
  TW_CASE(Nez, pick(x != 0.0f, 1.0f, 0.0f))
  TW_CASE(Ltz, pick(x < 0.0f, 1.0f, 0.0f))
  TW_CASE(Lez, pick(x <= 0.0f, 1.0f, 0.0f))
  TW_CASE(Gtz, pick(x > 0.0f, 1.0f, 0.0f))
  TW_CASE(Gez, pick(x >= 0.0f, 1.0f, 0.0f))
  TW_CASE(AddScalar, x + y)
  TW_CASE(SubScalar, x - y)
  TW_CASE(MulScalar, x * y)
  TW_CASE(RsubScalar, y - x)
  TW_CASE(Power, wholePower(x, y.words[0]))
  TW_CASE(Fill, y)
  TW_CASE(RoundToBf16, roundHalfAway(x))
  TW_CASE(Add, x + y)
  TW_CASE(Sub, x - y)
  TW_CASE(Mul, x * y)
  TW_CASE(Div, divTile(x, y))
  TW_CASE(Rsub, y - x)
  TW_CASE(Max, ordered<true>(x, y))
  TW_CASE(Min, ordered<false>(x, y))
  TW_CASE(MaxByDifference, pick(x < y, y, x))
  TW_CASE(AccurateExp, passNan(scaledExp(x), x))
  TW_CASE(AccurateExp2, passNan(scaledExp(x * 0.69314718f), x))
  TW_CASE(AccurateExpm1, passNan(expMinusOne(x), x))
  TW_CASE(AccurateLog1p, logOnePlus(x))
  TW_CASE(AccurateFloor, roundDown(x))
  TW_CASE(AccurateCeil, -roundDown(-x))
}

template <Model M> sfpi_inline vInt integerModel(vInt x, vInt y) {
  TW_CASE(IntToFloat, asInt(intToFloat(x)))
  TW_CASE(IntToBf16, asInt(roundHalfAway(intToFloat(x))))
  TW_CASE(FloatToInt,
          extreme<true, tw::I32>(convert<tw::F32, tw::I32>(x), INT32_MIN + 1))
  TW_CASE(IntAbs, sfpi::abs(x))
  TW_CASE(IntAdd, x + y)
  TW_CASE(IntSub, x - y)
  TW_CASE(And, x & y)
  TW_CASE(Or, x | y)
  TW_CASE(Xor, x ^ y)
  TW_CASE(UnsignedToFloat, convert<tw::U32, tw::F32>(x))
  TW_CASE(UnsignedToBf16, roundTo<tw::BF16>(convert<tw::U32, tw::BF16>(x)))
  TW_CASE(FloatToUnsigned, convert<tw::F32, tw::U32>(x))
}

template <Model M>
void run(uint32_t slot, uint32_t argument, uint32_t, uint32_t, uint32_t) {
  host::enabled() = ~0u;
  TW_NO_UNROLL
  for (int i = 0; i < kVectorsPerTile; i++) {
    Operand x{slot};
    vInt y = shapeOf(M).operands == 2 ? Operand{argument}.bits() : argument;
    if constexpr (usesIntegers(M)) {
      store(slot * kVectorsPerTile, integerModel<M>(x.bits(), y));
    } else if constexpr (M == Model::AccuratePow) {
      dst_reg[slot * kVectorsPerTile] = floatPower(x, {argument});
    } else {
      dst_reg[slot * kVectorsPerTile] = floatModel<M>(x.value(), asFloat(y));
    }
    dst_reg++;
  }
}

} // namespace

template <>
TileFunction findVendorModel<SimdTarget::TW_SIMD_TARGET>(int model) {
#define TW_ENTRY(name, operands, cycles) run<Model::name>,
  static constexpr TileFunction entries[] = {TW_VENDOR_SFPU(TW_ENTRY)};
  return entries[model];
}

} // namespace tilewright::sim
