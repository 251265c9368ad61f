#include "compiler/Transforms/Algebra.h"

#include "compiler/Transforms/Decompose/GraphBuilder.h"
#include "compiler/Transforms/Reshaping.h"

namespace mlir::tt {
namespace {

using namespace ttir;
using llvm::APFloat;
constexpr auto kToNearest = APFloat::rmNearestTiesToEven;

/// Whether every value of one type is a value of the other.
bool isWidening(Type from, Type to) {
  if (from == to || from.isInteger(1)) {
    return true;
  }
  return from.getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth() &&
         isa<FloatType>(from) == isa<FloatType>(to) &&
         (from.isUnsignedInteger() || !to.isUnsignedInteger());
}

LogicalResult foldCast(TypecastOp op, PatternRewriter &rewriter) {
  Value input = op->getOperand(0);
  auto elementOf = [](Value value) {
    return getTensorType(value).getElementType();
  };
  if (TypedAttr splat = getSplat(input)) {
    rewriter.replaceOp(
        op, createSplat(rewriter, op, castScalar(splat, elementOf(op))));
    return success();
  }
  if (input.getType() == op.getType()) {
    rewriter.replaceOp(op, input);
    return success();
  }
  auto first = input.getDefiningOp<TypecastOp>();
  if (!first ||
      !isWidening(elementOf(first->getOperand(0)), elementOf(input))) {
    return failure();
  }
  rewriter.modifyOpInPlace(op,
                           [&] { op->setOperand(0, first->getOperand(0)); });
  return success();
}

/// The arithmetic that every back end rounds alike.
template <typename Op, APFloat::opStatus (APFloat::*compute)(
                           const APFloat &, APFloat::roundingMode)>
LogicalResult foldArithmetic(Op op, PatternRewriter &rewriter) {
  auto lhs = dyn_cast_if_present<FloatAttr>(getSplat(op->getOperand(0)));
  auto rhs = dyn_cast_if_present<FloatAttr>(getSplat(op->getOperand(1)));
  if (!lhs || !rhs) {
    return failure();
  }
  APFloat value = lhs.getValue();
  (value.*compute)(rhs.getValue(), kToNearest);
  rewriter.replaceOp(
      op, createSplat(rewriter, op, FloatAttr::get(lhs.getType(), value)));
  return success();
}

std::optional<APFloat> getFloat(Value value) {
  auto splat = dyn_cast_if_present<FloatAttr>(getSplat(value));
  return splat ? std::optional(splat.getValue()) : std::nullopt;
}

LogicalResult multiplyToSquare(PowOp op, PatternRewriter &rewriter) {
  std::optional<APFloat> exponent = getFloat(op->getOperand(1));
  if (!exponent || !exponent->isExactlyValue(2)) {
    return failure();
  }
  Value x = op->getOperand(0);
  rewriter.replaceOp(op, GraphBuilder(op).apply<MultiplyOp>(x, x));
  return success();
}

LogicalResult multiplyByExactInverse(DivOp op, PatternRewriter &rewriter) {
  std::optional<APFloat> divisor = getFloat(op->getOperand(1));
  APFloat inverse(0.0);
  if (!divisor || !divisor->getExactInverse(&inverse)) {
    return failure();
  }
  rewriter.replaceOp(op, GraphBuilder(op).apply<MultiplyOp>(
                             op->getOperand(0), inverse.convertToDouble()));
  return success();
}

/// The reduction whose result `value` repeats along the axes that it reduced.
template <typename Op> Op getSpreadReduction(Value value) {
  ArrayRef<int64_t> shape = getShape(value);
  SmallVector<AffineExpr> dims = tt::getDims(value.getContext(), shape.size());
  Access access = Access::of(value, shape, dims);
  while (auto remap = access.pieces[0].source.getDefiningOp<RemapOp>()) {
    std::optional<Access> next = access.inlineSource(0, Access::ofRemap(remap));
    if (!next || !next->isPlain() || next->isTooIntricate()) {
      return nullptr;
    }
    access = *next;
  }
  auto op = access.pieces[0].source.getDefiningOp<Op>();
  if (!op || getShape(op.getInput()) != shape) {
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
LogicalResult shareSoftmaxReciprocal(DivOp op, PatternRewriter &rewriter) {
  auto powers = op->getOperand(0).getDefiningOp<ExpOp>();
  auto shifted =
      powers ? powers->getOperand(0).getDefiningOp<SubtractOp>() : nullptr;
  if (!shifted) {
    return failure();
  }
  auto top = getSpreadReduction<MaxOp>(shifted->getOperand(1));
  auto total = getSpreadReduction<SumOp>(op->getOperand(1));
  if (!top || !total || top.getInput() != shifted->getOperand(0) ||
      total.getInput() != powers || top.getType() != total.getType()) {
    return failure();
  }
  GraphBuilder b(op);
  Type real = getRealType(op);
  Value shares = b.apply<MultiplyOp>(
      b.cast(powers, real), b.apply<ReciprocalOp>(b.cast(total, real)));
  rewriter.replaceOp(op, b.cast(shares, getElementType(op)));
  return success();
}

LogicalResult negateEquality(LogicalNotOp op, PatternRewriter &rewriter) {
  auto equal = op->getOperand(0).getDefiningOp<EqOp>();
  if (!equal || !equal->hasOneUse()) {
    return failure();
  }
  rewriter.replaceOp(op, GraphBuilder(equal).apply<NeOp>(equal->getOperand(0),
                                                         equal->getOperand(1)));
  return success();
}

/// PyTorch's softmax asks whether a row has anything but -inf. The row's
/// greatest element, which the softmax finds anyway, tells.
LogicalResult testGreatestAlone(MaxOp any, PatternRewriter &rewriter) {
  auto differs = any.getInput().getDefiningOp<NeOp>();
  std::optional<APFloat> bound =
      differs ? getFloat(differs->getOperand(1)) : std::nullopt;
  if (!bound || !bound->isNegInfinity()) {
    return failure();
  }
  for (Operation *user : differs->getOperand(0).getUsers()) {
    if (auto top = dyn_cast<MaxOp>(user);
        top && getShape(top) == getShape(any)) {
      if (any->isBeforeInBlock(top)) {
        rewriter.moveOpBefore(top, any);
      }
      rewriter.replaceOp(any,
                         GraphBuilder(any).apply<NeOp>(Value(top), -HUGE_VAL));
      return success();
    }
  }
  return failure();
}

} // namespace

Value createSplat(PatternRewriter &rewriter, Operation *op, Attribute element) {
  auto value = DenseElementsAttr::get(getTensorType(op->getResult(0)), element);
  return inherit(ConstantOp::create(rewriter, op->getLoc(), value), op);
}

void populateAlgebraPatterns(RewritePatternSet &patterns) {
  patterns.add(foldCast);
  patterns.add(foldArithmetic<AddOp, &APFloat::add>);
  patterns.add(foldArithmetic<SubtractOp, &APFloat::subtract>);
  patterns.add(foldArithmetic<MultiplyOp, &APFloat::multiply>);
  patterns.add(foldArithmetic<DivOp, &APFloat::divide>);
  patterns.add(multiplyToSquare);
  patterns.add(multiplyByExactInverse);
  patterns.add(shareSoftmaxReciprocal);
  patterns.add(negateEquality);
  patterns.add(testGreatestAlone);
}

} // namespace mlir::tt
