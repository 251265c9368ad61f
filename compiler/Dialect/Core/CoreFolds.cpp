// Folds and canonical forms. Each holds for NaN, infinities and signed zeros.
#include "compiler/Dialect/Core/Access.h"
#include "compiler/Dialect/Core/GraphBuilder.h"

namespace mlir::tt {

TypedAttr getSplat(Value value) {
  auto constant = value.getDefiningOp<core::ConstantOp>();
  auto splat =
      constant ? dyn_cast<SplatElementsAttr>(constant.getValue()) : nullptr;
  return splat ? cast<TypedAttr>(splat.getSplatValue<Attribute>()) : nullptr;
}

bool isPartialUpdate(Operation *op) {
  auto remap = dyn_cast_if_present<core::RemapOp>(op);
  return remap && remap.getSources().size() > 1 &&
         remap.getSources().back().getType() == remap.getType() &&
         !getSplat(remap.getSources().back());
}

bool isLastingUpdate(Operation *op) {
  return isPartialUpdate(op) &&
         llvm::any_of(op->getUsers(), [](Operation *user) {
           return isa<RepackOp>(user) ||
                  user->hasTrait<OpTrait::IsTerminator>();
         });
}

namespace core {

static std::optional<APFloat> getFloat(Value value) {
  auto splat = dyn_cast_if_present<FloatAttr>(getSplat(value));
  return splat ? std::optional(splat.getValue()) : std::nullopt;
}

static OpFoldResult splatLike(Value result, Attribute element) {
  return DenseElementsAttr::get(getTensorType(result), element);
}

/// A fold may not change a layout.
static OpFoldResult replaceBy(Value result, Value equal) {
  return result.getType() == equal.getType() ? equal : OpFoldResult();
}

static OpFoldResult foldCast(ElementwiseOp op) {
  Value input = op.getOperand(0);
  if (TypedAttr splat = getSplat(input)) {
    return splatLike(op, castScalar(splat, getElementType(op)));
  }
  ElementwiseOp first = getApplication(input, Fn::Typecast);
  if (input.getType() != op.getType() && first &&
      isWidening(getElementType(first.getOperand(0)), getElementType(input))) {
    op.setOperand(0, first.getOperand(0));
    return op.getResult();
  }
  return replaceBy(op, input);
}

OpFoldResult ElementwiseOp::fold(FoldAdaptor) {
  if (getFn() == Fn::Typecast) {
    return foldCast(*this);
  }
  // Only the arithmetic that every back end rounds alike.
  auto compute = getFn() == Fn::Add        ? &APFloat::add
                 : getFn() == Fn::Subtract ? &APFloat::subtract
                 : getFn() == Fn::Multiply ? &APFloat::multiply
                 : getFn() == Fn::Div      ? &APFloat::divide
                                           : nullptr;
  std::optional<APFloat> lhs = getFloat(getInputs().front());
  std::optional<APFloat> rhs = getFloat(getInputs().back());
  if (!compute || !lhs || !rhs) {
    return {};
  }
  (*lhs.*compute)(*rhs, APFloat::rmNearestTiesToEven);
  return splatLike(*this, FloatAttr::get(getElementType(*this), *lhs));
}

/// Puts cheaper arithmetic in place of dearer.
static LogicalResult cheapen(ElementwiseOp op, PatternRewriter &rewriter) {
  GraphBuilder b(op);
  Value x = op.getInputs().front();
  std::optional<APFloat> y = getFloat(op.getInputs().back());
  ElementwiseOp equal = getApplication(x, Fn::Eq);
  APFloat inverse(0.0);
  if (op.getFn() == Fn::Pow && y && y->isExactlyValue(2)) {
    rewriter.replaceOp(op, b.apply(Fn::Multiply, x, x));
  } else if (op.getFn() == Fn::Div && y && y->getExactInverse(&inverse)) {
    rewriter.replaceOp(op, b.apply(Fn::Multiply, x, inverse.convertToDouble()));
  } else if (op.getFn() == Fn::Maximum && y && y->isPosZero()) {
    rewriter.replaceOp(op, b.apply(Fn::Relu, x));
  } else if (op.getFn() == Fn::LogicalNot && equal && equal->hasOneUse()) {
    rewriter.replaceOp(op,
                       GraphBuilder(equal).apply(Fn::Ne, equal.getOperand(0),
                                                 equal.getOperand(1)));
  } else {
    return failure();
  }
  return success();
}

void ElementwiseOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                                MLIRContext *) {
  patterns.add(cheapen);
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

OpFoldResult ReduceOp::fold(FoldAdaptor) {
  return countTerms() == 1 ? replaceBy(*this, getInput()) : OpFoldResult();
}

OpFoldResult RemapOp::fold(FoldAdaptor) {
  // Simplifying is slow, and most remaps can be neither a fill nor a copy.
  if (llvm::none_of(getSources(), [&](Value source) {
        return getSplat(source) || source.getType() == getType();
      })) {
    return {};
  }
  Access access = Access::ofRemap(*this);
  if (access.pieces.size() == 1 && access.pieces[0].fill) {
    return splatLike(*this, access.pieces[0].fill);
  }
  return access.isIdentity() ? replaceBy(*this, access.pieces[0].source)
                             : OpFoldResult();
}

} // namespace core
} // namespace mlir::tt
