#include "compiler/Dialect/Core/Formula.h"
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Passes.h"

#include <cmath>
#include <numbers>

namespace mlir::tt {

#define GEN_PASS_DEF_EXPANDFUNCTIONS
#include "compiler/Passes.h.inc"

namespace {

using std::numbers::pi;

Formula atan2(Formula y, Formula x) {
  Formula low = y.abs().min(x.abs());
  Formula high = y.abs().max(x.abs());
  Formula ratio =
      (low / high).unless(low.equals(high), 1).unless(high.equals(0), 0);
  // The polynomial gives only the part that is small beside the ratio.
  Formula square = ratio * ratio;
  Formula angle =
      ratio + ratio * square * approximate(square, 0, 1, [](long double s) {
                return (std::atan(std::sqrt(s)) / std::sqrt(s) - 1) / s;
              });
  angle = angle.unless(y.abs() > x.abs(), pi / 2 - angle);
  return angle.unless(x.hasSignBit(), pi - angle).withSignOf(y);
}

Formula otherSide(Formula x) { return ((1 - x) * (1 + x)).apply(Fn::Sqrt); }

Formula asinh(Formula x) {
  Formula size = x.abs();
  Formula square = size * size;
  return (size + square / ((square + 1).apply(Fn::Sqrt) + 1))
      .apply(Fn::Log1p)
      .unless(size > 0x1p30, size.apply(Fn::Log) + std::numbers::ln2)
      .withSignOf(x);
}

Formula erfc(Formula x) {
  // Past this, the result is below every f32.
  constexpr double kLast = 10.5;
  Formula size = x.abs().min(kLast);
  Formula t = 2 / (size + 2);
  Formula scaled = t * approximate(t, 2 / (kLast + 2), 1, [](long double u) {
                     long double z = 2 / u - 2;
                     return std::erfc(z) * std::exp(z * z) / u;
                   });
  // Rounding the square would cost its exponential many digits.
  auto [high, low] = splitMantissa(size);
  Formula tail = (-(high * high)).apply(Fn::Exp) *
                 ((-(low * (size + high))).apply(Fn::Exp) * scaled);
  return tail.unless(x < 0, 2 - tail);
}

/// The bits of a 16-bit type, in ui32.
Formula encode(Formula x) {
  if (x.getType().isInteger()) {
    return x.asInteger(/*isSigned=*/false).toInteger(32, /*isSigned=*/false);
  }
  Formula wide = x.to(widen(x.getType()));
  Formula bits = wide.asInteger(/*isSigned=*/false);
  if (x.getType().isBF16()) {
    return bits >> 16;
  }
  Formula size = (bits & 0x7FFFFFFF) >> 13;
  return (size - (112 << 10))
             .unless(size >= (255 << 10), size & 0x7FFF)
             .unless(size < (113 << 10),
                     (wide.abs() * 0x1p24).to(bits.getType())) |
         ((bits >> 16) & 0x8000);
}

Formula decode(Formula bits, Type type) {
  if (type.isInteger()) {
    return bits.to(type);
  }
  Type f32 = widen(type);
  if (type.isBF16()) {
    return (bits << 16).as(f32).to(type);
  }
  Formula size = bits & 0x7FFF;
  Formula wide =
      ((size + (112 << 10)).unless(size >= 0x7C00, size + (224 << 10)) << 13)
          .unless(size < 0x400, (size.to(f32) * 0x1p-24).as(bits.getType()));
  return (wide | ((bits & 0x8000) << 16)).as(f32).to(type);
}

/// Gives nothing for an op that the device runs as it is.
std::optional<Formula> expand(GraphBuilder &b, core::ElementwiseOp op) {
  Formula given(b, op.getInputs().front());
  if (op.getFn() == Fn::BitcastConvert && given.getWidth() == 16) {
    return decode(encode(given), getElementType(op));
  }
  if (getPrimitive(op.getFn()).sfpu) {
    return std::nullopt;
  }
  Formula x = given.to(widen(given.getType()));
  switch (op.getFn()) {
  case Fn::Acos:
    return atan2(otherSide(x), x);
  case Fn::Asin:
    return atan2(x, otherSide(x));
  case Fn::Asinh:
    return asinh(x);
  case Fn::Atan:
    return atan2(x, x.with(1));
  case Fn::Atan2:
    return atan2(x, x.with(op.getInputs().back()).to(x.getType()));
  case Fn::Erfc:
    return erfc(x);
  case Fn::Signbit:
    return x.hasSignBit();
  default:
    return std::nullopt;
  }
}

struct ExpandFunctions final : impl::ExpandFunctionsBase<ExpandFunctions> {
  void runOnOperation() override {
    for (func::FuncOp program : getPrograms(getOperation())) {
      for (Operation *each : getOpsInOrder(program)) {
        auto op = dyn_cast<core::ElementwiseOp>(each);
        if (!op || op->hasAttr(kShouldHoistAttr) ||
            isWide(op.getInputs().front().getType())) {
          continue;
        }
        GraphBuilder b(op);
        if (std::optional<Formula> result = expand(b, op)) {
          op.replaceAllUsesWith(Value(result->to(getElementType(op))));
        }
      }
      eraseUnusedOps(program);
    }
  }
};

} // namespace
} // namespace mlir::tt
