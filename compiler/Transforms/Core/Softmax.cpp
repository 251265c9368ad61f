#include "compiler/Transforms/Core/Softmax.h"

#include "compiler/Dialect/Core/Access.h"
#include "compiler/Dialect/Core/GraphBuilder.h"

namespace mlir::tt {
namespace {

using namespace core;

/// The reduction whose result `value` repeats along the axes that it reduced.
ReduceOp getSpreadReduction(Value value, Fn combiner) {
  ArrayRef<int64_t> shape = getShape(value);
  SmallVector<AffineExpr> dims = tt::getDims(value.getContext(), shape.size());
  Access access = Access::of(value, shape, dims).composePlainly();
  auto op = access.isPlain() ? access.pieces[0].source.getDefiningOp<ReduceOp>()
                             : nullptr;
  if (!reduces(op, combiner) || getShape(op.getInput()) != shape) {
    return nullptr;
  }
  for (auto [length, index, dim] :
       llvm::zip(getShape(op), access.pieces[0].index, dims)) {
    if (length != 1 && index != dim) {
      return nullptr;
    }
  }
  return op;
}

/// A softmax that is spelt out ends as `ttir.softmax` does: a row takes one
/// reciprocal. That is safe as its sum is between 1 and the row's length.
LogicalResult shareReciprocal(ElementwiseOp op, PatternRewriter &rewriter) {
  ElementwiseOp powers = op.getFn() == Fn::Div
                             ? getApplication(op.getOperand(0), Fn::Exp)
                             : nullptr;
  ElementwiseOp shifted =
      powers ? getApplication(powers.getOperand(0), Fn::Subtract) : nullptr;
  if (!shifted) {
    return failure();
  }
  auto top = getSpreadReduction(shifted->getOperand(1), Fn::Maximum);
  auto total = getSpreadReduction(op->getOperand(1), Fn::Add);
  if (!top || !total || top.getInput() != shifted->getOperand(0) ||
      total.getInput() != powers || top.getType() != total.getType()) {
    return failure();
  }
  GraphBuilder b(op);
  Type real = getRealType(op);
  Value shares = b.apply(Fn::Multiply, b.cast(powers, real),
                         b.apply(Fn::Reciprocal, b.cast(total, real)));
  rewriter.replaceOp(op, b.cast(shares, getElementType(op)));
  return success();
}

/// PyTorch's softmax asks whether a row has anything but -inf. The row's
/// greatest element, which the softmax finds anyway, tells.
LogicalResult testGreatestAlone(ReduceOp any, PatternRewriter &rewriter) {
  ElementwiseOp differs = getApplication(any.getInput(), Fn::Ne);
  auto bound =
      differs ? dyn_cast_if_present<FloatAttr>(getSplat(differs.getOperand(1)))
              : nullptr;
  if (any.getFn() != Fn::Maximum || !bound ||
      !bound.getValue().isNegInfinity()) {
    return failure();
  }
  for (Operation *user : differs->getOperand(0).getUsers()) {
    if (auto top = dyn_cast<ReduceOp>(user);
        reduces(top, Fn::Maximum) && top->getBlock() == any->getBlock() &&
        getShape(top) == getShape(any)) {
      if (any->isBeforeInBlock(top)) {
        rewriter.moveOpBefore(top, any);
      }
      rewriter.replaceOp(
          any, GraphBuilder(any).apply(Fn::Ne, Value(top), -HUGE_VAL));
      return success();
    }
  }
  return failure();
}

} // namespace

void populateSoftmaxPatterns(RewritePatternSet &patterns) {
  patterns.add(shareReciprocal);
  patterns.add(testGreatestAlone);
}

} // namespace mlir::tt
