#include "compiler/Transforms/Decompose/Rules.h"

#include <cmath>

namespace mlir::tt::ttir {

using Operands = core::Primitive::Operands;

/// The primitive that has the op's name, if there is one.
static std::optional<Fn> findFn(Operation *op) {
  if (auto gelu = dyn_cast<GeluOp>(op);
      gelu && gelu.getApproximate() == "tanh") {
    return Fn::GeluTanh;
  }
  return core::symbolizeFn(op->getName().stripDialect());
}

static bool has(Operation *op, core::Primitive::Trait trait) {
  return findFn(op) && getPrimitive(*findFn(op)).has(trait);
}

static bool isComparison(Operation *op) {
  return findFn(op) && core::isComparison(*findFn(op));
}

/// What the op is defined on. Other operands are converted.
static Operands getDomain(Operation *op) {
  if (has(op, core::Primitive::Rounds) ||
      isa<ClampScalarOp, ClampTensorOp, IsFiniteOp, Relu6Op, SquareOp, TruncOp>(
          op)) {
    return Operands::Numbers;
  }
  return findFn(op) ? getPrimitive(*findFn(op)).operands : Operands::Floats;
}

/// The primitive that `op` is on `i1`, if any.
static std::optional<Fn> getLogicalForm(Operation *op) {
  if (isa<BitwiseOrOp, AddOp, MaximumOp>(op)) {
    return Fn::LogicalOr;
  }
  if (isa<BitwiseAndOp, MultiplyOp, MinimumOp>(op)) {
    return Fn::LogicalAnd;
  }
  if (isa<BitwiseXorOp, NeOp>(op)) {
    return Fn::LogicalXor;
  }
  if (isa<BitwiseNotOp>(op)) {
    return Fn::LogicalNot;
  }
  return isa<WhereOp>(op) || getDomain(op) == Operands::Truths ? findFn(op)
                                                               : std::nullopt;
}

/// The type that the operands, apart from a condition, are cast to.
static Type getOperandType(GraphBuilder &b, Operation *op) {
  if (getDomain(op) == Operands::Truths) {
    return b.getI1();
  }
  Type type = b.getI1();
  for (Value operand : op->getOperands().drop_front(isa<WhereOp>(op) ? 1 : 0)) {
    type = promote(type, getElementType(operand));
  }
  Type result = getElementType(op->getResult(0));
  if (type.isInteger(1) && getLogicalForm(op)) {
    return type;
  }
  if (getDomain(op) == Operands::Integers) {
    return type.isFloat() || type.isInteger(1) ? b.getI32() : type;
  }
  if (!type.isFloat() && getDomain(op) == Operands::Floats) {
    return getRealType(op);
  }
  // Integers divide and wrap as integers, whatever the result is declared as.
  bool isClamp = isa<ClampScalarOp>(op);
  if (has(op, core::Primitive::Tests) || isa<IsFiniteOp>(op) ||
      (!type.isFloat() && !isClamp)) {
    return type.isInteger(1) ? b.getI32() : type;
  }
  return getComputeType(type, result);
}

static bool isSignedInteger(Value x) {
  return getElementType(x).isInteger() && !isUnsigned(getElementType(x));
}

/// Whether no type of the operands' own width has the values of them all.
static bool mixesSigns(ValueRange operands) {
  return llvm::any_of(operands, isSignedInteger) &&
         llvm::any_of(operands, [](Value x) {
           return getElementType(x).isUnsignedInteger(32) ||
                  getElementType(x).isUnsignedInteger(64);
         });
}

/// A negative operand decides the comparison, and any other is unsigned.
static Value compareMixed(GraphBuilder &b, Operation *op) {
  Value lhs = op->getOperand(0);
  Value rhs = op->getOperand(1);
  bool leftIsSigned = isSignedInteger(lhs);
  Type type = b.getBuilder().getIntegerType(
      std::max(getElementType(lhs).getIntOrFloatBitWidth(),
               getElementType(rhs).getIntOrFloatBitWidth()),
      /*isSigned=*/false);
  Value asUnsigned =
      b.applyToList(*findFn(op), {b.cast(lhs, type), b.cast(rhs, type)});
  bool ifNegative = isa<NeOp>(op) ||
                    (leftIsSigned ? isa<LtOp, LeOp>(op) : isa<GtOp, GeOp>(op));
  return b.apply(Fn::Where, b.apply(Fn::Lt, leftIsSigned ? lhs : rhs, 0.0),
                 ifNegative ? 1.0 : 0.0, asUnsigned);
}

static Value clamp(GraphBuilder &b, Value x, GraphBuilder::Operand low,
                   GraphBuilder::Operand high) {
  return b.apply(Fn::Minimum, b.apply(Fn::Maximum, x, low), high);
}

/// The value of `type` that is nearest to a number.
static TypedAttr saturate(TypedAttr number, Type type) {
  auto integer = dyn_cast<IntegerAttr>(number);
  if (!integer || type.isFloat()) {
    return castScalar(number, type);
  }
  auto read = [](TypedAttr value) {
    return APSInt(cast<IntegerAttr>(value).getValue(),
                  isUnsigned(value.getType()));
  };
  if (APSInt::compareValues(read(number), read(getLowest(type))) < 0) {
    return getLowest(type);
  }
  return APSInt::compareValues(read(number), read(getHighest(type))) > 0
             ? getHighest(type)
             : castScalar(number, type);
}

static Value truncate(GraphBuilder &b, Value x) {
  Value isNegative = b.apply(Fn::Lt, x, 0.0);
  Value up = b.apply(Fn::Ceil, x);
  return b.apply(Fn::Where, isNegative, up, b.apply(Fn::Floor, x));
}

/// The ops that take several steps, each of which would round a 16-bit float.
/// Gives no value for any other.
static Value expandRounding(GraphBuilder &b, Operation *op, Value narrow) {
  Value x = b.cast(narrow, widen(getElementType(narrow)));
  auto ifNotPositive = [&](Value other) {
    return b.apply(Fn::Where, b.apply(Fn::Gt, x, 0.0), x, other);
  };
  if (isa<CbrtOp>(op)) {
    Value root = b.apply(Fn::Pow, b.apply(Fn::Abs, x), 1.0 / 3);
    // Zero keeps its sign, which `sign` would drop.
    return b.apply(Fn::Where, b.apply(Fn::Eq, x, 0.0), x,
                   b.apply(Fn::Multiply, root, b.apply(Fn::Sign, x)));
  }
  if (isa<HardsigmoidOp>(op)) {
    return clamp(b, b.apply(Fn::Div, b.apply(Fn::Add, x, 3.0), 6.0), 0.0, 1.0);
  }
  if (auto leaky = dyn_cast<LeakyReluOp>(op)) {
    return ifNotPositive(b.apply(Fn::Multiply, x, leaky.getParameter()));
  }
  if (isa<MishOp>(op)) {
    return b.apply(Fn::Multiply, x,
                   b.apply(Fn::Tanh, b.apply(Fn::Log1p, b.apply(Fn::Exp, x))));
  }
  if (auto selu = dyn_cast<SeluOp>(op)) {
    return b.apply(Fn::Multiply,
                   ifNotPositive(b.apply(Fn::Multiply, b.apply(Fn::Expm1, x),
                                         selu.getAlpha())),
                   selu.getScale());
  }
  if (isa<SoftsignOp>(op)) {
    return b.apply(Fn::Div, x, b.apply(Fn::Add, b.apply(Fn::Abs, x), 1.0));
  }
  if (isa<TanOp>(op)) {
    Value sine = b.apply(Fn::Sin, x);
    return b.apply(Fn::Div, sine, b.apply(Fn::Cos, x));
  }
  return {};
}

/// Gives no value for an op that has no rule.
static Value expand(GraphBuilder &b, Operation *op, ArrayRef<Value> operands) {
  Value x = operands.front();
  Type type = getElementType(x);
  if ((!type.isFloat() &&
       (has(op, core::Primitive::Rounds) || isa<TruncOp>(op))) ||
      (isUnsigned(type) && isa<AbsOp, ReluOp>(op))) {
    return x;
  }
  if (auto limits = dyn_cast<ClampScalarOp>(op)) {
    // A limit may lie outside an integer's range, and a double would round it.
    x = b.apply(Fn::Maximum, x,
                b.scalar(saturate(limits.getMinAttr(), type), type));
    return b.apply(Fn::Minimum, x,
                   b.scalar(saturate(limits.getMaxAttr(), type), type));
  }
  if (isa<ClampTensorOp>(op)) {
    return clamp(b, x, operands[1], operands[2]);
  }
  if (isa<Relu6Op>(op)) {
    return clamp(b, x, 0.0, 6.0);
  }
  if (isa<Exp2Op>(op)) {
    return b.apply(Fn::Pow, 2.0, x);
  }
  if (isa<SquareOp>(op)) {
    return b.apply(Fn::Multiply, x, x);
  }
  if (isa<TruncOp>(op)) {
    return truncate(b, x);
  }
  if (isa<FracOp>(op)) {
    return b.apply(Fn::Subtract, x, truncate(b, x));
  }
  if (isa<IsFiniteOp>(op)) {
    return type.isFloat() ? b.apply(Fn::Lt, b.apply(Fn::Abs, x), HUGE_VAL)
                          : b.broadcast(b.scalar(1, b.getI1()), getShape(x));
  }
  if (std::optional<Fn> fn =
          type.isInteger(1) ? getLogicalForm(op) : findFn(op)) {
    return b.applyToList(*fn,
                         llvm::to_vector_of<GraphBuilder::Operand>(operands));
  }
  return expandRounding(b, op, x);
}

Values decomposeElementwise(GraphBuilder &b, Operation *op) {
  if (!op->hasTrait<Elementwise>()) {
    return {};
  }
  if (isa<TypecastOp>(op)) {
    return {op->getOperand(0)};
  }
  if (isa<BitcastConvertOp>(op)) {
    Value x = op->getOperand(0);
    Type to = getElementType(op->getResult(0));
    // Between integers a cast keeps the bits too.
    return {to.isFloat() || getElementType(x).isFloat() ? b.bitcast(x, to) : x};
  }
  if (isComparison(op) && mixesSigns(op->getOperands())) {
    return {compareMixed(b, op)};
  }
  Type type = getOperandType(b, op);
  SmallVector<Value> operands;
  for (Value operand : op->getOperands()) {
    bool isCondition = isa<WhereOp>(op) && operands.empty();
    operands.push_back(b.cast(operand, isCondition ? b.getI1() : type));
  }
  Value result = expand(b, op, operands);
  return result ? Values{result} : Values();
}

} // namespace mlir::tt::ttir
