// What the ops do to single elements. No input may trap or be undefined.

#include "compiler/Conversion/TTIRToLinalg/Lowering.h"
#include "compiler/Dialect/TTIR/TTIROps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <numbers>

namespace mlir::tt::ttir {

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

/// A scalar with operators, so that a formula reads as one. `type` is TTIR's.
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

Value buildCombined(ImplicitLocOpBuilder &b, Combiner combiner, Value lhs,
                    Value rhs, Type type) {
  Scalar x = load(b, lhs, type);
  Scalar y = load(b, rhs, type);
  Scalar result = combiner == Combiner::Sum    ? x + y
                  : combiner == Combiner::Prod ? x * y
                  : combiner == Combiner::Max  ? maximum(x, y)
                                               : minimum(x, y);
  return buildCast(b, result, result.type, type);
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
static Scalar shift(Operation *op, Scalar x, Scalar count) {
  Scalar last = x.number(x.type.getIntOrFloatBitWidth() - 1);
  Scalar limited = count.call<arith::MinUIOp>(last);
  if (isa<RightShiftOp>(op) && !isUnsigned(x.type)) {
    return x.call<arith::ShRSIOp>(limited);
  }
  Scalar shifted = isa<LogicalLeftShiftOp>(op)
                       ? x.call<arith::ShLIOp>(limited)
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

namespace {
/// What one core elementwise op does. A unary op gets its operand twice.
struct Rule {
  using Build = Value (*)(Operation *op, Scalar x, Scalar y);

  StringLiteral name;
  Build build;
};
} // namespace

// A macro, since the rows would otherwise drown in the lambdas' signatures.
#define RULE(Op, formula)                                                      \
  Rule {                                                                       \
    Op::getOperationName(),                                                    \
        [](Operation *op, Scalar x, Scalar y) -> Value { return formula; }     \
  }

constexpr Rule kRules[] = {
    RULE(AbsOp, absolute(x)),
    RULE(AcosOp, x.call<math::AcosOp>()),
    RULE(AddOp, x + y),
    RULE(AsinOp, x.call<math::AsinOp>()),
    RULE(AsinhOp, x.call<math::AsinhOp>()),
    RULE(AtanOp, x.call<math::AtanOp>()),
    RULE(Atan2Op, x.call<math::Atan2Op>(y)),
    RULE(BitwiseAndOp, x.call<arith::AndIOp>(y)),
    RULE(BitwiseNotOp, invertBits(x)),
    RULE(BitwiseOrOp, x.call<arith::OrIOp>(y)),
    RULE(BitwiseXorOp, x.call<arith::XOrIOp>(y)),
    RULE(CeilOp, x.call<math::CeilOp>()),
    RULE(CosOp, x.call<math::CosOp>()),
    RULE(DivOp, divide(x, y)),
    RULE(EqOp, x.equals(y)),
    RULE(ErfOp, x.call<math::ErfOp>()),
    RULE(ErfcOp, x.call<math::ErfcOp>()),
    RULE(ExpOp, x.call<math::ExpOp>()),
    RULE(Expm1Op, x.call<math::ExpM1Op>()),
    RULE(FloorOp, x.call<math::FloorOp>()),
    RULE(GeOp, y.atMost(x)),
    RULE(GeluOp, gelu(x, cast<GeluOp>(op).getApproximate() == "tanh")),
    RULE(GtOp, y.less(x)),
    RULE(LeOp, x.atMost(y)),
    RULE(LogOp, x.call<math::LogOp>()),
    RULE(Log1pOp, x.call<math::Log1pOp>()),
    RULE(LogicalAndOp, x.call<arith::AndIOp>(y)),
    RULE(LogicalLeftShiftOp, shift(op, x, y)),
    RULE(LogicalNotOp, invertBits(x)),
    RULE(LogicalOrOp, x.call<arith::OrIOp>(y)),
    RULE(LogicalRightShiftOp, shift(op, x, y)),
    RULE(LogicalXorOp, x.call<arith::XOrIOp>(y)),
    RULE(LtOp, x.less(y)),
    RULE(MaximumOp, maximum(x, y)),
    RULE(MinimumOp, minimum(x, y)),
    RULE(MultiplyOp, x *y),
    RULE(NeOp, x.differs(y)),
    RULE(NegOp, -x),
    RULE(PowOp, power(x, y)),
    RULE(ReciprocalOp, x.number(1) / x),
    RULE(ReluOp, relu(x)),
    RULE(RemainderOp, remainder(x, y)),
    RULE(RightShiftOp, shift(op, x, y)),
    RULE(RsqrtOp, x.number(1) / x.call<math::SqrtOp>()),
    RULE(SigmoidOp, sigmoid(x)),
    RULE(SignOp, sign(x)),
    RULE(SignbitOp, signBit(x)),
    RULE(SiluOp, x *sigmoid(x)),
    RULE(SinOp, x.call<math::SinOp>()),
    RULE(SqrtOp, x.call<math::SqrtOp>()),
    RULE(SubtractOp, x - y),
    RULE(TanhOp, x.call<math::TanhOp>()),
};

#undef RULE

static const Rule *findRule(Operation *op) {
  const Rule *rule = llvm::find_if(kRules, [&](const Rule &row) {
    return row.name == op->getName().getStringRef();
  });
  return rule == std::end(kRules) ? nullptr : rule;
}

bool hasElementRule(Operation *op) {
  return isa<BitcastConvertOp, TypecastOp, WhereOp>(op) || findRule(op);
}

Value buildElement(ImplicitLocOpBuilder &b, Operation *op,
                   ValueRange arguments) {
  Type from = getElementTypeOrSelf(op->getOperand(0));
  Type to = getElementTypeOrSelf(op->getResult(0));
  if (isa<TypecastOp>(op)) {
    return buildCast(b, arguments[0], from, to);
  }
  if (isa<BitcastConvertOp>(op)) {
    return b.createOrFold<arith::BitcastOp>(lowerType(to), arguments[0]);
  }
  if (isa<WhereOp>(op)) {
    return arith::SelectOp::create(b, arguments[0], arguments[1], arguments[2]);
  }
  Scalar x = load(b, arguments[0], from);
  Scalar y = op->getNumOperands() == 2 ? load(b, arguments[1], from) : x;
  return buildCast(b, findRule(op)->build(op, x, y), widen(to), to);
}

} // namespace mlir::tt::ttir
