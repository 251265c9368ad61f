// The vendor's SFPU functions that the simulator models.
#pragma once

#include "tilewright/sim/sfpu.h"

// Each row is X(model, operands, cycles). The cycles are modelled, per vector.
// clang-format off
#define TW_VENDOR_SFPU(X)                                                      \
  X(Exp, 1, 59) X(Recip, 1, 20) X(Sqrt, 1, 12) X(Rsqrt, 1, 200) X(Log, 1, 25)  \
  X(Tanh, 1, 4) X(Sigmoid, 1, 35) X(SigmoidTable, 1, 5) X(Silu, 1, 35)         \
  X(Gelu, 1, 35) X(GeluTable, 1, 7) X(Sin, 1, 25) X(Cos, 1, 25) X(Erf, 1, 50)  \
  X(Erfc, 1, 50) X(Abs, 1, 4) X(Negative, 1, 4) X(Square, 1, 4) X(Sign, 1, 10) \
  X(Identity, 1, 3) X(ReluMin, 1, 8) X(ReluMax, 1, 12) X(LeakyRelu, 1, 8)      \
  X(Eqz, 1, 8) X(Nez, 1, 8) X(Ltz, 1, 8) X(Lez, 1, 8) X(Gtz, 1, 8)             \
  X(Gez, 1, 8) X(AddScalar, 1, 4) X(SubScalar, 1, 4) X(MulScalar, 1, 4)        \
  X(RsubScalar, 1, 4) X(Power, 1, 12) X(Fill, 0, 2) X(RoundToBf16, 1, 4)       \
  X(IntToFloat, 1, 6) X(IntToBf16, 1, 7) X(FloatToInt, 1, 18) X(IntAbs, 1, 4)  \
  X(Add, 2, 5) X(Sub, 2, 5) X(Mul, 2, 5) X(Div, 2, 40) X(Rsub, 2, 5)           \
  X(Max, 2, 6) X(Min, 2, 6) X(MaxByDifference, 2, 8) X(IntAdd, 2, 5)           \
  X(IntSub, 2, 5) X(And, 2, 5) X(Or, 2, 5) X(Xor, 2, 5)                        \
  X(AccurateExp, 1, 6) X(AccurateExp2, 1, 70) X(AccurateExpm1, 1, 70)          \
  X(AccurateLog1p, 1, 25) X(AccurateFloor, 1, 20) X(AccurateCeil, 1, 20)       \
  X(AccuratePow, 2, 120) X(UnsignedToFloat, 1, 10) X(UnsignedToBf16, 1, 11)    \
  X(FloatToUnsigned, 1, 14)
// clang-format on

namespace tw::vendor {

#define TW_NAME(name, operands, cycles) name,
enum class Model { TW_VENDOR_SFPU(TW_NAME) Count };
#undef TW_NAME

struct Shape {
  int operands;
  uint32_t cycles;
};

constexpr Shape shapeOf(Model model) {
#define TW_SHAPE(name, operands, cycles) {operands, 32 * cycles},
  constexpr Shape shapes[] = {TW_VENDOR_SFPU(TW_SHAPE)};
#undef TW_SHAPE
  return shapes[int(model)];
}

constexpr bool usesIntegers(Model model) {
  return (model >= Model::IntToFloat && model <= Model::IntAbs) ||
         (model >= Model::IntAdd && model <= Model::Xor) ||
         model >= Model::UnsignedToFloat;
}

/// `argument` is a second slot or a scalar.
template <Model M>
[[gnu::always_inline]] inline void call(const char *name, const char *init,
                                        uint32_t slot, uint32_t argument = 0) {
  constexpr Shape shape = shapeOf(M);
  if (shape.operands == 2 && argument < slot) {
    twWarnOnce("the vendor's binary SFPU functions take the lower DST slot as "
               "first operand and result, whatever the order of the arguments");
    uint32_t lower = argument;
    argument = slot;
    slot = lower;
  }
  const TwDst *dst = twSfpuBegin(name, init);
  if (usesIntegers(M) && !dst->is32Bit) {
    twFail("32-bit integers need a 32-bit DST; set fp32_dest_acc_en");
  }
  twSfpuAccess((shape.operands > 0 ? twSlot(slot) : 0) |
                   (shape.operands > 1 ? twSlot(argument) : 0),
               twSlot(slot), shape.cycles);
  twSfpuVendor(dst, int(M), slot, argument);
}

} // namespace tw::vendor

#define TW_VENDOR_INIT(init)                                                   \
  inline void init() { twSfpuInit(#init); }

#define TW_VENDOR_CALL(model, name, init, ...)                                 \
  tw::vendor::call<tw::vendor::Model::model>(#name, #init, __VA_ARGS__)

/// For a function whose model is more accurate than the vendor's code.
#define TW_VENDOR_UNMODELLED(name)                                             \
  twWarnOnce("the error of the vendor's " #name " is not modelled, so a card " \
             "may be less accurate than this run")

/// A function of one slot.
#define TW_VENDOR_UNARY(model, name, init)                                     \
  inline void name(uint32_t slot) { TW_VENDOR_CALL(model, name, init, slot); }

/// A function of two slots, or of a slot and a scalar.
#define TW_VENDOR_BINARY(model, name, init)                                    \
  inline void name(uint32_t slot, uint32_t argument) {                         \
    TW_VENDOR_CALL(model, name, init, slot, argument);                         \
  }

/// The usual case: `name`, with an init of its own.
#define TW_VENDOR_TILE(kind, model, name)                                      \
  TW_VENDOR_INIT(name##_init) TW_VENDOR_##kind(model, name, name##_init)

#define TW_VENDOR_ACCURATE(model, name, init)                                  \
  inline void name(uint32_t slot) {                                            \
    TW_VENDOR_UNMODELLED(name);                                                \
    TW_VENDOR_CALL(model, name, init, slot);                                   \
  }

/// A function whose template flag picks an approximation, as must its init's.
#define TW_VENDOR_CHOICE(precise, approximate, name, byDefault)                \
  template <bool Approximate = byDefault> inline void name##_init() {          \
    twSfpuInit(Approximate ? #name "_init<true>" : #name "_init<false>");      \
  }                                                                            \
  template <bool Approximate = byDefault> inline void name(uint32_t slot) {    \
    if constexpr (Approximate) {                                               \
      TW_VENDOR_CALL(approximate, name, name##_init<true>, slot);              \
    } else {                                                                   \
      TW_VENDOR_CALL(precise, name, name##_init<false>, slot);                 \
    }                                                                          \
  }
