// What the ops do to single elements. No input may trap or be undefined.

#include "compiler/Conversion/CoreToLinalg/Lowering.h"
#include "compiler/Dialect/Core/CoreOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <numbers>

namespace mlir::tt::core {

using arith::CmpFPredicate;
using arith::CmpIPredicate;

Type lowerType(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type)) {
    return RankedTensorType::get(tensor.getShape(),
                                 lowerType(tensor.getElementType()));
  }
  return type.isInteger()
             ? IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth())
             : type;
}

Value buildScalar(ImplicitLocOpBuilder &b, TypedAttr value) {
  return arith::ConstantOp::create(
      b, castScalar(value, lowerType(value.getType())));
}

Value buildScalar(ImplicitLocOpBuilder &b, double value, Type type) {
  return buildScalar(b, castScalar(b.getF64FloatAttr(value), type));
}

namespace {

/// A scalar with operators, so that a formula reads as one. `type` may be
/// unsigned.
struct Scalar {
  operator Value() const { return value; }

  Scalar with(Value other) const { return {b, other, type}; }
  Scalar number(double other) const {
    return with(buildScalar(*b, other, type));
  }

  /// Builds an op on this value and `rest`.
  template <typename Op, typename... Rest> Scalar call(Rest... rest) const {
    return with(Op::create(*b, value, Value(rest)...));
  }

  template <typename Float, typename Signed, typename Unsigned = Signed>
  Scalar arithmetic(Value other) const {
    return type.isFloat()     ? call<Float>(other)
           : isUnsigned(type) ? call<Unsigned>(other)
                              : call<Signed>(other);
  }

  Value compare(CmpFPredicate ifFloat, CmpIPredicate ifSigned,
                CmpIPredicate ifUnsigned, Value other) const {
    if (type.isFloat()) {
      return arith::CmpFOp::create(*b, ifFloat, value, other);
    }
    return arith::CmpIOp::create(*b, isUnsigned(type) ? ifUnsigned : ifSigned,
                                 value, other);
  }

  Scalar operator+(Scalar y) const {
    return arithmetic<arith::AddFOp, arith::AddIOp>(y);
  }
  Scalar operator-(Scalar y) const {
    return arithmetic<arith::SubFOp, arith::SubIOp>(y);
  }
  Scalar operator*(Scalar y) const {
    return arithmetic<arith::MulFOp, arith::MulIOp>(y);
  }
  Scalar operator/(Scalar y) const {
    return arithmetic<arith::DivFOp, arith::DivSIOp, arith::DivUIOp>(y);
  }
  Scalar operator-() const {
    return type.isFloat() ? call<arith::NegFOp>() : number(0) - *this;
  }
  Value less(Scalar y) const {
    return compare(CmpFPredicate::OLT, CmpIPredicate::slt, CmpIPredicate::ult,
                   y);
  }
  Value atMost(Scalar y) const {
    return compare(CmpFPredicate::OLE, CmpIPredicate::sle, CmpIPredicate::ule,
                   y);
  }
  Value equals(Scalar y) const {
    return compare(CmpFPredicate::OEQ, CmpIPredicate::eq, CmpIPredicate::eq, y);
  }
  Value differs(Scalar y) const {
    return compare(CmpFPredicate::UNE, CmpIPredicate::ne, CmpIPredicate::ne, y);
  }

  /// `other` where the condition holds, and elsewhere this.
  Scalar unless(Value condition, Scalar other) const {
    return with(arith::SelectOp::create(*b, condition, other, value));
  }

  ImplicitLocOpBuilder *b;
  Value value;
  Type type;
};

} // namespace

static Value saturate(Scalar x, Type to) {
  ImplicitLocOpBuilder &b = *x.b;
  Type type = lowerType(to);
  Scalar result{&b,
                isUnsigned(to)
                    ? Value(arith::FPToUIOp::create(b, type, x.value))
                    : Value(arith::FPToSIOp::create(b, type, x.value)),
                to};
  // Where a limit is no float, it rounds to the first one that is out of range.
  auto asFloat = [&](TypedAttr limit) {
    return x.with(buildScalar(b, castScalar(limit, x.type)));
  };
  result = result.unless(x.atMost(asFloat(getLowest(to))),
                         result.with(buildScalar(b, getLowest(to))));
  result = result.unless(asFloat(getHighest(to)).atMost(x),
                         result.with(buildScalar(b, getHighest(to))));
  return result.unless(x.differs(x), result.number(0));
}

Value buildCast(ImplicitLocOpBuilder &b, Value x, Type from, Type to) {
  Type type = lowerType(to);
  if (lowerType(from) == type) {
    return x;
  }
  if (from.isFloat(16)) {
    return buildCast(b, arith::ExtFOp::create(b, widen(from), x), widen(from),
                     to);
  }
  if (to.isFloat(16)) {
    return arith::TruncFOp::create(b, to, buildCast(b, x, from, widen(to)));
  }
  Scalar scalar{&b, x, from};
  if (to.isInteger(1)) {
    return scalar.differs(scalar.number(0));
  }
  if (from.isFloat() && !to.isFloat()) {
    return saturate(scalar, to);
  }
  bool narrows = to.getIntOrFloatBitWidth() < from.getIntOrFloatBitWidth();
  if (from.isFloat()) {
    return narrows ? Value(arith::TruncFOp::create(b, type, x))
                   : Value(arith::ExtFOp::create(b, type, x));
  }
  if (to.isFloat()) {
    return isUnsigned(from) ? Value(arith::UIToFPOp::create(b, type, x))
                            : Value(arith::SIToFPOp::create(b, type, x));
  }
  if (narrows) {
    return arith::TruncIOp::create(b, type, x);
  }
  return isUnsigned(from) ? Value(arith::ExtUIOp::create(b, type, x))
                          : Value(arith::ExtSIOp::create(b, type, x));
}

/// 16-bit floats are computed on as f32.
static Scalar load(ImplicitLocOpBuilder &b, Value x, Type type) {
  return {&b, buildCast(b, x, type, widen(type)), widen(type)};
}

Value buildLess(ImplicitLocOpBuilder &b, Value lhs, Value rhs, Type type) {
  Scalar x = load(b, lhs, type);
  return x.less(load(b, rhs, type));
}

static Scalar maximum(Scalar x, Scalar y) {
  return x.arithmetic<arith::MaximumFOp, arith::MaxSIOp, arith::MaxUIOp>(y);
}

static Scalar minimum(Scalar x, Scalar y) {
  return x.arithmetic<arith::MinimumFOp, arith::MinSIOp, arith::MinUIOp>(y);
}

static Scalar absolute(Scalar x) {
  return x.type.isFloat() ? x.call<math::AbsFOp>() : maximum(x, -x);
}

/// 1 in place of the integer divisors that can trap: 0, and -1.
static Scalar makeSafeDivisor(Scalar y) {
  Scalar one = y.number(1);
  Scalar safe = y.unless(y.equals(y.number(0)), one);
  return isUnsigned(y.type) ? safe : safe.unless(y.equals(y.number(-1)), one);
}

static Scalar divide(Scalar x, Scalar y) {
  if (x.type.isFloat()) {
    return x / y;
  }
  // Multiplying by a divisor of 0 or -1 gives the quotient.
  Scalar safe = makeSafeDivisor(y);
  Scalar product = x * y;
  Value isUnsafe = safe.differs(y);
  return (x / safe).unless(isUnsafe, product);
}

static Scalar remainder(Scalar x, Scalar y) {
  Scalar rest = x.arithmetic<arith::RemFOp, arith::RemSIOp, arith::RemUIOp>(
      x.type.isFloat() ? y : makeSafeDivisor(y));
  Scalar zero = x.number(0);
  Value restIsNegative = rest.less(zero);
  Value signsDiffer = arith::XOrIOp::create(*x.b, restIsNegative, y.less(zero));
  Scalar moved = rest.unless(signsDiffer, rest + y);
  return moved.unless(rest.equals(zero), rest);
}

static Scalar power(Scalar x, Scalar y) {
  if (x.type.isFloat()) {
    return x.call<math::PowFOp>(y);
  }
  ImplicitLocOpBuilder &b = *x.b;
  Scalar one = x.number(1);
  Value first = arith::ConstantIndexOp::create(b, 0);
  Value bits =
      arith::ConstantIndexOp::create(b, x.type.getIntOrFloatBitWidth());
  auto loop = scf::ForOp::create(
      b, first, bits, arith::ConstantIndexOp::create(b, 1),
      ValueRange{one, x, y},
      [&](OpBuilder &, Location, Value, ValueRange state) {
        Scalar product = x.with(state[0]);
        Scalar base = x.with(state[1]);
        Scalar exponent = x.with(state[2]);
        Value isOdd = exponent.call<arith::AndIOp>(one).equals(one);
        scf::YieldOp::create(
            b, ValueRange{product.unless(isOdd, product * base), base * base,
                          exponent.call<arith::ShRUIOp>(one)});
      });
  Scalar result = x.with(loop.getResult(0));
  if (isUnsigned(x.type)) {
    return result;
  }
  // A negative power truncates to 0, unless the base is 1 or -1.
  Scalar zero = x.number(0);
  Value isUnit = absolute(x).equals(one);
  Value isNegative = y.less(zero);
  return result.unless(isNegative, zero.unless(isUnit, result));
}

/// A count past the width, or below 0, shifts every bit out.
static Scalar shift(Fn fn, Scalar x, Scalar count) {
  Scalar last = x.number(x.type.getIntOrFloatBitWidth() - 1);
  Scalar limited = count.call<arith::MinUIOp>(last);
  if (fn == Fn::RightShift && !isUnsigned(x.type)) {
    return x.call<arith::ShRSIOp>(limited);
  }
  Scalar shifted = fn == Fn::LogicalLeftShift ? x.call<arith::ShLIOp>(limited)
                                              : x.call<arith::ShRUIOp>(limited);
  Value isPast = limited.differs(count);
  return shifted.unless(isPast, x.number(0));
}

static Scalar sigmoid(Scalar x) {
  Scalar one = x.number(1);
  return one / (one + (-x).call<math::ExpOp>());
}

static Scalar gelu(Scalar x, bool approximate) {
  using std::numbers::pi;
  if (!approximate) {
    Scalar tail = (x * x.number(-std::sqrt(0.5))).call<math::ErfcOp>();
    return x * x.number(0.5) * tail;
  }
  // `(1 + tanh(u)) / 2` is `sigmoid(2 * u)`, which does not cancel.
  Scalar cube = x * x * x;
  Scalar inner = cube * x.number(0.044715) + x;
  return x * sigmoid(inner * x.number(2 * std::sqrt(2 / pi)));
}

static Scalar sign(Scalar x) {
  Scalar zero = x.number(0);
  Value isPositive = zero.less(x);
  Scalar result = x.unless(isPositive, x.number(1));
  Value isNegative = x.less(zero);
  return result.unless(isNegative, x.number(-1));
}

static Value signBit(Scalar x) {
  Type type = x.b->getIntegerType(x.type.getIntOrFloatBitWidth());
  Scalar bits{x.b, arith::BitcastOp::create(*x.b, type, x.value), type};
  return bits.less(bits.number(0));
}

static Scalar relu(Scalar x) {
  Scalar zero = x.number(0);
  return x.unless(x.less(zero), zero);
}

static Scalar invertBits(Scalar x) {
  return x.call<arith::XOrIOp>(buildScalar(*x.b, -1, x.value.getType()));
}

/// A unary primitive gets its operand twice. There is no default, so the build
/// fails for a primitive that has no case.
static Value roundToF16(Scalar x) {
  Type half = x.b->getF16Type();
  return buildCast(*x.b, buildCast(*x.b, x, x.type, half), half, x.type);
}

static Value compute(Fn fn, Scalar x, Scalar y) {
  switch (fn) {
  case Fn::Abs:
    return absolute(x);
  case Fn::Acos:
    return x.call<math::AcosOp>();
  case Fn::Add:
    return x + y;
  case Fn::Asin:
    return x.call<math::AsinOp>();
  case Fn::Asinh:
    return x.call<math::AsinhOp>();
  case Fn::Atan:
    return x.call<math::AtanOp>();
  case Fn::Atan2:
    return x.call<math::Atan2Op>(y);
  case Fn::BitwiseAnd:
    return x.call<arith::AndIOp>(y);
  case Fn::BitwiseNot:
    return invertBits(x);
  case Fn::BitwiseOr:
    return x.call<arith::OrIOp>(y);
  case Fn::BitwiseXor:
    return x.call<arith::XOrIOp>(y);
  case Fn::Ceil:
    return x.call<math::CeilOp>();
  case Fn::Cos:
    return x.call<math::CosOp>();
  case Fn::Div:
    return divide(x, y);
  case Fn::Eq:
    return x.equals(y);
  case Fn::Erf:
    return x.call<math::ErfOp>();
  case Fn::Erfc:
    return x.call<math::ErfcOp>();
  case Fn::Exp:
    return x.call<math::ExpOp>();
  case Fn::Expm1:
    return x.call<math::ExpM1Op>();
  case Fn::Floor:
    return x.call<math::FloorOp>();
  case Fn::Ge:
    return y.atMost(x);
  case Fn::Gelu:
    return gelu(x, /*approximate=*/false);
  case Fn::GeluTanh:
    return gelu(x, /*approximate=*/true);
  case Fn::Gt:
    return y.less(x);
  case Fn::Le:
    return x.atMost(y);
  case Fn::Log:
    return x.call<math::LogOp>();
  case Fn::Log1p:
    return x.call<math::Log1pOp>();
  case Fn::LogicalAnd:
    return x.call<arith::AndIOp>(y);
  case Fn::LogicalLeftShift:
    return shift(fn, x, y);
  case Fn::LogicalNot:
    return invertBits(x);
  case Fn::LogicalOr:
    return x.call<arith::OrIOp>(y);
  case Fn::LogicalRightShift:
    return shift(fn, x, y);
  case Fn::LogicalXor:
    return x.call<arith::XOrIOp>(y);
  case Fn::Lt:
    return x.less(y);
  case Fn::Maximum:
    return maximum(x, y);
  case Fn::Minimum:
    return minimum(x, y);
  case Fn::Multiply:
    return x * y;
  case Fn::Ne:
    return x.differs(y);
  case Fn::Neg:
    return -x;
  case Fn::Pow:
    return power(x, y);
  case Fn::Reciprocal:
    return x.number(1) / x;
  case Fn::Relu:
    return relu(x);
  case Fn::Remainder:
    return remainder(x, y);
  case Fn::RightShift:
    return shift(fn, x, y);
  case Fn::Round:
    return x.call<math::RoundEvenOp>();
  case Fn::RoundToF16:
    return roundToF16(x);
  case Fn::Rsqrt:
    return x.number(1) / x.call<math::SqrtOp>();
  case Fn::Sigmoid:
    return sigmoid(x);
  case Fn::Sign:
    return sign(x);
  case Fn::Signbit:
    return signBit(x);
  case Fn::Silu:
    return x * sigmoid(x);
  case Fn::Sin:
    return x.call<math::SinOp>();
  case Fn::Sqrt:
    return x.call<math::SqrtOp>();
  case Fn::Subtract:
    return x - y;
  case Fn::Tanh:
    return x.call<math::TanhOp>();
  case Fn::BitcastConvert:
  case Fn::Typecast:
  case Fn::Where:
    llvm_unreachable("buildElement does not widen these");
  }
}

Value buildCombined(ImplicitLocOpBuilder &b, Fn combiner, Value lhs, Value rhs,
                    Type type) {
  Scalar x = load(b, lhs, type);
  return buildCast(b, compute(combiner, x, load(b, rhs, type)), x.type, type);
}

Value buildElement(ImplicitLocOpBuilder &b, ElementwiseOp op,
                   ValueRange arguments) {
  Type from = getElementType(op.getOperand(0));
  Type to = getElementType(op);
  if (op.getFn() == Fn::Typecast) {
    return buildCast(b, arguments[0], from, to);
  }
  if (op.getFn() == Fn::BitcastConvert) {
    return b.createOrFold<arith::BitcastOp>(lowerType(to), arguments[0]);
  }
  if (op.getFn() == Fn::Where) {
    return arith::SelectOp::create(b, arguments[0], arguments[1], arguments[2]);
  }
  Scalar x = load(b, arguments[0], from);
  Scalar y = arguments.size() == 2 ? load(b, arguments[1], from) : x;
  return buildCast(b, compute(op.getFn(), x, y), widen(to), to);
}

} // namespace mlir::tt::core
