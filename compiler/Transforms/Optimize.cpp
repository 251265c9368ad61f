#include "compiler/Passes.h"
#include "compiler/Programs.h"
#include "compiler/Transforms/Algebra.h"
#include "compiler/Transforms/Reshaping.h"
#include "compiler/Transforms/ThinShapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::tt {

#define GEN_PASS_DEF_OPTIMIZE
#include "compiler/Passes.h.inc"

namespace {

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
    patterns.add(expandTransposes);
    populateAlgebraPatterns(patterns);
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
