#include "compiler/Transforms/Decompose/Rules.h"

#include <cmath>

namespace mlir::tt::ttir {

static bool isComparison(Operation *op) {
  return isa<EqOp, NeOp, LtOp, LeOp, GtOp, GeOp>(op);
}

/// Whether the op means anything on integers; if not, they become floats.
static bool takesIntegers(Operation *op) {
  return isComparison(op) ||
         isa<AbsOp, AddOp, CeilOp, ClampScalarOp, ClampTensorOp, DivOp, FloorOp,
             IsFiniteOp, MaximumOp, MinimumOp, MultiplyOp, NegOp, PowOp,
             Relu6Op, ReluOp, RemainderOp, SignOp, SquareOp, SubtractOp,
             TruncOp, WhereOp>(op);
}

static bool worksOnBits(Operation *op) {
  return isa<BitwiseAndOp, BitwiseNotOp, BitwiseOrOp, BitwiseXorOp,
             LogicalLeftShiftOp, LogicalRightShiftOp, RightShiftOp>(op);
}

/// The logical op that `op` is on `i1`, if any.
static StringRef getLogicalForm(Operation *op) {
  if (isa<LogicalOrOp, BitwiseOrOp, AddOp, MaximumOp>(op)) {
    return LogicalOrOp::getOperationName();
  }
  if (isa<LogicalAndOp, BitwiseAndOp, MultiplyOp, MinimumOp>(op)) {
    return LogicalAndOp::getOperationName();
  }
  if (isa<LogicalXorOp, BitwiseXorOp, NeOp>(op)) {
    return LogicalXorOp::getOperationName();
  }
  return isa<LogicalNotOp, BitwiseNotOp>(op) ? LogicalNotOp::getOperationName()
                                             : "";
}

/// The type that the operands, apart from a condition, are cast to.
static Type getOperandType(GraphBuilder &b, Operation *op) {
  if (isa<LogicalAndOp, LogicalOrOp, LogicalXorOp, LogicalNotOp>(op)) {
    return b.getI1();
  }
  Type type = b.getI1();
  for (Value operand : op->getOperands().drop_front(isa<WhereOp>(op) ? 1 : 0)) {
    type = promote(type, getElementType(operand));
  }
  Type result = getElementType(op->getResult(0));
  if (type.isInteger(1) && (isa<WhereOp>(op) || !getLogicalForm(op).empty())) {
    return type;
  }
  if (worksOnBits(op)) {
    return type.isFloat() || type.isInteger(1) ? b.getI32() : type;
  }
  if (!type.isFloat() && !takesIntegers(op)) {
    return getRealType(op);
  }
  // Integers divide and wrap as integers, whatever the result is declared as.
  bool isClamp = isa<ClampScalarOp>(op);
  if (isComparison(op) || isa<IsFiniteOp, SignbitOp>(op) ||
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
  Value asUnsigned = b.apply(op->getName().getStringRef(),
                             {b.cast(lhs, type), b.cast(rhs, type)});
  bool ifNegative = isa<NeOp>(op) ||
                    (leftIsSigned ? isa<LtOp, LeOp>(op) : isa<GtOp, GeOp>(op));
  return b.apply<WhereOp>(b.apply<LtOp>(leftIsSigned ? lhs : rhs, 0.0),
                          ifNegative ? 1.0 : 0.0, asUnsigned);
}

static Value clamp(GraphBuilder &b, Value x, GraphBuilder::Operand low,
                   GraphBuilder::Operand high) {
  return b.apply<MinimumOp>(b.apply<MaximumOp>(x, low), high);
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
  Value isNegative = b.apply<LtOp>(x, 0.0);
  Value up = b.apply<CeilOp>(x);
  return b.apply<WhereOp>(isNegative, up, b.apply<FloorOp>(x));
}

/// The ops that take several steps, each of which would round a 16-bit float.
static Value expandRounding(GraphBuilder &b, Operation *op, Value narrow) {
  if (!isa<CbrtOp, HardsigmoidOp, LeakyReluOp, MishOp, SeluOp, SoftsignOp,
           TanOp>(op)) {
    return {};
  }
  Value x = b.cast(narrow, widen(getElementType(narrow)));
  auto ifNotPositive = [&](Value other) {
    return b.apply<WhereOp>(b.apply<GtOp>(x, 0.0), x, other);
  };
  if (isa<CbrtOp>(op)) {
    Value root = b.apply<PowOp>(b.apply<AbsOp>(x), 1.0 / 3);
    // Zero keeps its sign, which `sign` would drop.
    return b.apply<WhereOp>(b.apply<EqOp>(x, 0.0), x,
                            b.apply<MultiplyOp>(root, b.apply<SignOp>(x)));
  }
  if (isa<HardsigmoidOp>(op)) {
    return clamp(b, b.apply<DivOp>(b.apply<AddOp>(x, 3.0), 6.0), 0.0, 1.0);
  }
  if (auto leaky = dyn_cast<LeakyReluOp>(op)) {
    return ifNotPositive(b.apply<MultiplyOp>(x, leaky.getParameter()));
  }
  if (isa<MishOp>(op)) {
    return b.apply<MultiplyOp>(
        x, b.apply<TanhOp>(b.apply<Log1pOp>(b.apply<ExpOp>(x))));
  }
  if (auto selu = dyn_cast<SeluOp>(op)) {
    return b.apply<MultiplyOp>(ifNotPositive(b.apply<MultiplyOp>(
                                   b.apply<Expm1Op>(x), selu.getAlpha())),
                               selu.getScale());
  }
  if (isa<SoftsignOp>(op)) {
    return b.apply<DivOp>(x, b.apply<AddOp>(b.apply<AbsOp>(x), 1.0));
  }
  Value sine = b.apply<SinOp>(x);
  return b.apply<DivOp>(sine, b.apply<CosOp>(x));
}

/// Gives no value for an op that stays as it is.
static Value expand(GraphBuilder &b, Operation *op, ArrayRef<Value> operands) {
  Value x = operands.front();
  Type type = getElementType(x);
  if ((!type.isFloat() && isa<CeilOp, FloorOp, TruncOp>(op)) ||
      (isUnsigned(type) && isa<AbsOp, ReluOp>(op))) {
    return x;
  }
  if (auto limits = dyn_cast<ClampScalarOp>(op)) {
    // A limit may lie outside an integer's range, and a double would round it.
    x = b.apply<MaximumOp>(x,
                           b.scalar(saturate(limits.getMinAttr(), type), type));
    return b.apply<MinimumOp>(
        x, b.scalar(saturate(limits.getMaxAttr(), type), type));
  }
  if (isa<ClampTensorOp>(op)) {
    return clamp(b, x, operands[1], operands[2]);
  }
  if (isa<Relu6Op>(op)) {
    return clamp(b, x, 0.0, 6.0);
  }
  if (isa<Exp2Op>(op)) {
    return b.apply<PowOp>(2.0, x);
  }
  if (isa<SquareOp>(op)) {
    return b.apply<MultiplyOp>(x, x);
  }
  if (isa<TruncOp>(op)) {
    return truncate(b, x);
  }
  if (isa<FracOp>(op)) {
    return b.apply<SubtractOp>(x, truncate(b, x));
  }
  if (isa<IsFiniteOp>(op)) {
    return type.isFloat() ? b.apply<LtOp>(b.apply<AbsOp>(x), HUGE_VAL)
                          : b.broadcast(b.scalar(1, b.getI1()), getShape(x));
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
    return {to.isFloat() || getElementType(x).isFloat()
                ? b.create(BitcastConvertOp::getOperationName(),
                           RankedTensorType::get(getShape(x), to), x)
                      ->getResult(0)
                : x};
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
  if (Value expanded = expand(b, op, operands)) {
    return {expanded};
  }
  StringRef name = type.isInteger(1) && !isa<WhereOp>(op)
                       ? getLogicalForm(op)
                       : op->getName().getStringRef();
  NamedAttrList attributes;
  if (auto gelu = dyn_cast<GeluOp>(op);
      gelu && gelu.getApproximate() == "tanh") {
    attributes.set(gelu.getApproximateAttrName(), gelu.getApproximateAttr());
  }
  return {b.apply(name, llvm::to_vector_of<GraphBuilder::Operand>(operands),
                  attributes)};
}

} // namespace mlir::tt::ttir
