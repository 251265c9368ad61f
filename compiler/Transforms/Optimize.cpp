#include "compiler/Passes.h"
#include "compiler/Programs.h"
#include "compiler/Transforms/Reshaping.h"
#include "compiler/Transforms/ThinShapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::tt {

#define GEN_PASS_DEF_OPTIMIZE
#include "compiler/Passes.h.inc"

namespace {

using llvm::APFloat;
constexpr auto kToNearest = APFloat::rmNearestTiesToEven;

Value createSplat(PatternRewriter &rewriter, Operation *op, Attribute element) {
  auto value = DenseElementsAttr::get(getTensorType(op->getResult(0)), element);
  return inherit(ttir::ConstantOp::create(rewriter, op->getLoc(), value), op);
}

/// Whether every value of one type is a value of the other.
bool isWidening(Type from, Type to) {
  if (from == to || from.isInteger(1)) {
    return true;
  }
  return from.getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth() &&
         isa<FloatType>(from) == isa<FloatType>(to) &&
         (from.isUnsignedInteger() || !to.isUnsignedInteger());
}

LogicalResult foldCast(ttir::TypecastOp op, PatternRewriter &rewriter) {
  Value input = op->getOperand(0);
  auto elementOf = [](Value value) {
    return getTensorType(value).getElementType();
  };
  if (TypedAttr splat = getSplat(input)) {
    rewriter.replaceOp(
        op, createSplat(rewriter, op, ttir::castScalar(splat, elementOf(op))));
    return success();
  }
  if (input.getType() == op.getType()) {
    rewriter.replaceOp(op, input);
    return success();
  }
  auto first = input.getDefiningOp<ttir::TypecastOp>();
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

LogicalResult expandTransposes(ttir::MatmulOp op, PatternRewriter &rewriter) {
  if (!op.getTransposeA() && !op.getTransposeB()) {
    return failure();
  }
  auto transposeIf = [&](bool transposed, Value operand) -> Value {
    RankedTensorType type = getTensorType(operand);
    SmallVector<int64_t> shape(type.getShape());
    SmallVector<AffineExpr> index = getDims(op.getContext(), shape.size());
    std::swap(shape.end()[-1], shape.end()[-2]);
    std::swap(index.end()[-1], index.end()[-2]);
    return transposed ? inherit(Access::of(operand, shape, index)
                                    .createRemap(rewriter, op.getLoc(),
                                                 type.clone(shape)),
                                op)
                      : operand;
  };
  Value lhs = transposeIf(op.getTransposeA(), op.getA());
  Value rhs = transposeIf(op.getTransposeB(), op.getB());
  rewriter.replaceOp(
      op, inherit(ttir::MatmulOp::create(rewriter, op.getLoc(), op.getType(),
                                         lhs, rhs, false, false),
                  op));
  return success();
}

struct SimplifyRemap final : OpRewritePattern<ttir::RemapOp> {
  SimplifyRemap(MLIRContext *context, const Target &target, bool fuse)
      : OpRewritePattern(context), target(target), fuse(fuse) {}

  LogicalResult matchAndRewrite(ttir::RemapOp op,
                                PatternRewriter &rewriter) const override {
    Access access = Access::ofRemap(op);
    if (access.pieces.size() == 1 && access.pieces[0].fill) {
      rewriter.replaceOp(op, createSplat(rewriter, op, access.pieces[0].fill));
      return success();
    }
    if (access.isIdentity()) {
      rewriter.replaceOp(op, access.pieces[0].source);
      return success();
    }
    Location loc = op.getLoc();
    if (!composeOne(access, loc) &&
        access.pieces.size() == op.getSources().size() &&
        access.lookups.size() == op.getIndices().size()) {
      return failure();
    }
    rewriter.replaceOp(
        op, inherit(access.createRemap(rewriter, loc, op.getType()), op));
    return success();
  }

private:
  /// Inlines the first source for which that pays.
  bool composeOne(Access &access, Location &loc) const {
    for (auto [position, piece] : llvm::enumerate(access.pieces)) {
      auto inner =
          piece.source ? piece.source.getDefiningOp<ttir::RemapOp>() : nullptr;
      if (!inner || (!fuse && inner.getLoc() != loc)) {
        continue;
      }
      Access innerAccess = Access::ofRemap(inner);
      std::optional<Access> composed =
          access.inlineSource(position, innerAccess);
      if (composed && composed->pieces.size() <= kMaxPieces &&
          composed->lookups.size() <= kMaxLookups &&
          !composed->isTooIntricate() &&
          estimateMove(*composed, target) <=
              estimateMove(access, target) +
                  estimateMove(innerAccess, target) /
                      inner.getResult().getNumUses()) {
        loc = FusedLoc::get(getContext(), {loc, inner.getLoc()});
        access = *composed;
        return true;
      }
    }
    return false;
  }

  const Target &target;
  bool fuse;
};

struct Optimize final : impl::OptimizeBase<Optimize> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> target = Target::get(getOperation());
    if (failed(target)) {
      return signalPassFailure();
    }
    RewritePatternSet patterns(&getContext());
    patterns.add<SimplifyRemap>(&getContext(), *target, fuse);
    if (fuse) {
      populateSinkPatterns(patterns, *target);
    }
    patterns.add(foldCast);
    patterns.add(expandTransposes);
    patterns.add(foldArithmetic<ttir::AddOp, &APFloat::add>);
    patterns.add(foldArithmetic<ttir::SubtractOp, &APFloat::subtract>);
    patterns.add(foldArithmetic<ttir::MultiplyOp, &APFloat::multiply>);
    patterns.add(foldArithmetic<ttir::DivOp, &APFloat::divide>);
    FrozenRewritePatternSet frozen(std::move(patterns));
    auto optimize = [&](func::FuncOp program) {
      flattenPaddedInputs(program);
      // Stopping short of a fixed point leaves valid, slower code.
      auto simplify = [&] {
        (void)applyPatternsGreedily(
            program, frozen, GreedyRewriteConfig().setUseTopDownTraversal());
      };
      simplify();
      if (foldThinShapes(program.front())) {
        simplify();
      }
      return success();
    };
    if (failed(forEachProgram(getOperation(), optimize))) {
      signalPassFailure();
    }
  }
};

} // namespace
} // namespace mlir::tt
