#include "compiler/Dialect/Core/GraphBuilder.h"
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Passes.h"

namespace mlir::tt {

#define GEN_PASS_DEF_WIDENNARROWTYPES
#include "compiler/Passes.h.inc"

namespace {

using namespace core;

RankedTensorType getHolderType(Value value) {
  return RankedTensorType::get(getShape(value),
                               getHolder(getElementType(value)));
}

Value keepLowBits(GraphBuilder &b, Value x, unsigned bits) {
  return b.apply(Fn::BitwiseAnd, x, static_cast<double>((1 << bits) - 1));
}

/// Rounds or wraps a held value to one that `type` has.
Value confine(GraphBuilder &b, Value x, Type type) {
  if (type.isFloat()) {
    return b.apply(Fn::RoundToF16, x);
  }
  unsigned bits = type.getIntOrFloatBitWidth();
  double spare = 32 - bits;
  return isUnsigned(type)
             ? keepLowBits(b, x, bits)
             : b.apply(Fn::RightShift, b.apply(Fn::LogicalLeftShift, x, spare),
                       spare);
}

/// Whether an op on values of a narrow type can give one that it lacks.
bool mayLeaveType(Operation *op) {
  return getElementType(op->getResult(0)).isFloat()
             ? !keepsValues(op)
             : applies(op, Fn::Abs, Fn::Add, Fn::BitwiseNot, Fn::Div,
                       Fn::LogicalLeftShift, Fn::LogicalRightShift,
                       Fn::Multiply, Fn::Neg, Fn::Pow, Fn::Subtract) ||
                   reduces(op, Fn::Add, Fn::Multiply);
}

Value convert(GraphBuilder &b, Value x, Type from, Type to) {
  x = b.cast(x, getHolder(to));
  if (!needsHolder(to) || isWidening(from, to)) {
    return x;
  }
  if (to.isFloat() || !from.isFloat()) {
    return confine(b, x, to);
  }
  x = b.apply(Fn::Maximum, x, b.scalar(getLowest(to), b.getI32()));
  return b.apply(Fn::Minimum, x, b.scalar(getHighest(to), b.getI32()));
}

class Widener {
public:
  void run(func::FuncOp program) {
    for (Operation *op : getOpsInOrder(program)) {
      if (!isCore(op) || isa<ToLayoutOp>(op)) {
        narrowOperands(op);
      } else if (needsHolders(op) && !isa<ConstantOp>(op)) {
        Value result = op->getResult(0);
        if (needsHolder(result.getType())) {
          Value held = lower(op);
          computed[result] = held;
        } else {
          result.replaceAllUsesWith(lower(op));
        }
      }
    }
    eraseUnusedOps(program);
  }

private:
  void narrowOperands(Operation *op) {
    OpBuilder builder(op);
    for (OpOperand &operand : op->getOpOperands()) {
      if (Value held = computed.lookup(operand.get())) {
        operand.set(RepackOp::create(builder, operand.get().getLoc(),
                                     operand.get().getType(), held));
      }
    }
  }

  /// A narrow value that was not computed here is on the host.
  Value getHeld(GraphBuilder &b, Value value) {
    if (!needsHolder(value.getType()) || computed.contains(value)) {
      return computed.lookup_or(value, value);
    }
    RankedTensorType type = getHolderType(value);
    if (auto constant = value.getDefiningOp<ConstantOp>()) {
      return b.constant(castElements(
          cast<DenseElementsAttr>(constant.getValue()), type.getElementType()));
    }
    Value &held = fromHost[value];
    if (!held) {
      OpBuilder builder(value.getContext());
      builder.setInsertionPointAfterValue(value);
      held = RepackOp::create(builder, value.getLoc(), type, value);
    }
    return held;
  }

  Value lower(Operation *op) {
    GraphBuilder b(op);
    Value result = op->getResult(0);
    Type type = getElementType(result);
    auto operands = llvm::map_to_vector(
        op->getOperands(), [&](Value operand) { return getHeld(b, operand); });
    if (applies(op, Fn::Typecast)) {
      return convert(b, operands[0], getElementType(op->getOperand(0)), type);
    }
    if (applies(op, Fn::LogicalRightShift)) {
      operands[0] = keepLowBits(b, operands[0], type.getIntOrFloatBitWidth());
    }
    OpBuilder builder(op);
    Value held =
        mlir::clone(builder, op, getHolderType(result), operands)->getResult(0);
    return needsHolder(type) && mayLeaveType(op) ? confine(b, held, type)
                                                 : held;
  }

  DenseMap<Value, Value> computed;
  DenseMap<Value, Value> fromHost;
};

struct WidenNarrowTypes final : impl::WidenNarrowTypesBase<WidenNarrowTypes> {
  void runOnOperation() override {
    for (func::FuncOp program : getPrograms(getOperation())) {
      Widener().run(program);
    }
  }
};

} // namespace
} // namespace mlir::tt
