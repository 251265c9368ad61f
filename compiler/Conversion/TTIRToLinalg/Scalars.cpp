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

  /// Builds the op of that name on this value and `rest`.
  Scalar call(StringRef name, ArrayRef<Value> rest = {}) const {
    OperationState state(b->getLoc(), name);
    state.addOperands(value);
    state.addOperands(rest);
    state.addTypes(value.getType());
    return with(b->OpBuilder::create(state)->getResult(0));
  }

  template <typename Op, typename... Rest> Scalar call(Rest... rest) const {
    return call(Op::getOperationName(), {rest...});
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

template <typename From, typename To>
constexpr std::pair kSame{From::getOperationName(), To::getOperationName()};

/// The ops that are a single op of another dialect.
constexpr std::pair<StringLiteral, StringLiteral> kDirectOps[] = {
    kSame<AcosOp, math::AcosOp>,      kSame<AsinOp, math::AsinOp>,
    kSame<AsinhOp, math::AsinhOp>,    kSame<Atan2Op, math::Atan2Op>,
    kSame<AtanOp, math::AtanOp>,      kSame<BitwiseAndOp, arith::AndIOp>,
    kSame<BitwiseOrOp, arith::OrIOp>, kSame<BitwiseXorOp, arith::XOrIOp>,
    kSame<CeilOp, math::CeilOp>,      kSame<CosOp, math::CosOp>,
    kSame<ErfOp, math::ErfOp>,        kSame<ErfcOp, math::ErfcOp>,
    kSame<ExpOp, math::ExpOp>,        kSame<Expm1Op, math::ExpM1Op>,
    kSame<FloorOp, math::FloorOp>,    kSame<Log1pOp, math::Log1pOp>,
    kSame<LogOp, math::LogOp>,        kSame<LogicalAndOp, arith::AndIOp>,
    kSame<LogicalOrOp, arith::OrIOp>, kSame<LogicalXorOp, arith::XOrIOp>,
    kSame<SinOp, math::SinOp>,        kSame<SqrtOp, math::SqrtOp>,
    kSame<TanhOp, math::TanhOp>};

static Value buildUnary(Operation *op, Scalar x) {
  if (isa<AbsOp>(op)) {
    return absolute(x);
  }
  if (isa<BitwiseNotOp, LogicalNotOp>(op)) {
    return x.call<arith::XOrIOp>(buildScalar(*x.b, -1, x.value.getType()));
  }
  if (auto function = dyn_cast<GeluOp>(op)) {
    return gelu(x, function.getApproximate() == "tanh");
  }
  if (isa<ReciprocalOp, RsqrtOp>(op)) {
    Scalar one = x.number(1);
    return one / (isa<RsqrtOp>(op) ? x.call<math::SqrtOp>() : x);
  }
  if (isa<ReluOp>(op)) {
    Scalar zero = x.number(0);
    return x.unless(x.less(zero), zero);
  }
  return isa<NegOp>(op)       ? Value(-x)
         : isa<SigmoidOp>(op) ? Value(sigmoid(x))
         : isa<SiluOp>(op)    ? Value(x * sigmoid(x))
         : isa<SignOp>(op)    ? Value(sign(x))
                              : signBit(x);
}

static Value buildBinary(Operation *op, Scalar x, Scalar y) {
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](AddOp) { return x + y; })
      .Case([&](SubtractOp) { return x - y; })
      .Case([&](MultiplyOp) { return x * y; })
      .Case([&](DivOp) { return divide(x, y); })
      .Case([&](RemainderOp) { return remainder(x, y); })
      .Case([&](PowOp) { return power(x, y); })
      .Case([&](MaximumOp) { return maximum(x, y); })
      .Case([&](MinimumOp) { return minimum(x, y); })
      .Case([&](EqOp) { return x.equals(y); })
      .Case([&](NeOp) { return x.differs(y); })
      .Case([&](LtOp) { return x.less(y); })
      .Case([&](LeOp) { return x.atMost(y); })
      .Case([&](GtOp) { return y.less(x); })
      .Case([&](GeOp) { return y.atMost(x); })
      .Case<LogicalLeftShiftOp, LogicalRightShiftOp, RightShiftOp>(
          [&](auto) { return shift(op, x, y); });
}

Value buildElement(ImplicitLocOpBuilder &b, Operation *op,
                   ValueRange arguments) {
  Type from = getElementTypeOrSelf(op->getOperand(0));
  Type to = getElementTypeOrSelf(op->getResult(0));
  if (isa<TypecastOp>(op)) {
    return buildCast(b, arguments[0], from, to);
  }
  if (isa<WhereOp>(op)) {
    return arith::SelectOp::create(b, arguments[0], arguments[1], arguments[2]);
  }
  Scalar x = load(b, arguments[0], from);
  SmallVector<Value> rest;
  if (op->getNumOperands() == 2) {
    rest.push_back(load(b, arguments[1], from));
  }
  const auto *direct = llvm::find_if(kDirectOps, [&](const auto &row) {
    return row.first == op->getName().getStringRef();
  });
  Value result = direct != std::end(kDirectOps) ? x.call(direct->second, rest)
                 : rest.empty() ? buildUnary(op, x)
                                : buildBinary(op, x, x.with(rest[0]));
  return buildCast(b, result, widen(to), to);
}

} // namespace mlir::tt::ttir
