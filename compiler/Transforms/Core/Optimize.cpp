#include "compiler/Analysis/CostModel.h"
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Passes.h"
#include "compiler/Transforms/Core/FormAttention.h"
#include "compiler/Transforms/Core/Products.h"
#include "compiler/Transforms/Core/Reshaping.h"
#include "compiler/Transforms/Core/Softmax.h"
#include "compiler/Transforms/Core/StageGathers.h"
#include "compiler/Transforms/Core/ThinShapes.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::tt {

#define GEN_PASS_DEF_OPTIMIZE
#include "compiler/Passes.h.inc"

namespace {

struct ComposeRemaps final : OpRewritePattern<core::RemapOp> {
  ComposeRemaps(MLIRContext *context, const Target &target)
      : OpRewritePattern(context), target(target) {}

  LogicalResult matchAndRewrite(core::RemapOp op,
                                PatternRewriter &rewriter) const override {
    Access access = Access::ofRemap(op);
    Location loc = op.getLoc();
    if (!composeOne(op, access, loc) &&
        access.pieces.size() == op.getSources().size() &&
        access.lookups.size() == op.getIndices().size()) {
      return failure();
    }
    rewriter.replaceOp(
        op, inherit(access.createRemap(rewriter, loc, op.getType()), op));
    return success();
  }

private:
  /// Whether a product takes more tiles than their source has, at no cost.
  bool isReadInPlace(Operation *op, const Access &access) const {
    return llvm::all_of(op->getUsers(), llvm::IsaPred<core::ContractOp>) &&
           access.isPlain() &&
           countElements(access.shape) >
               countElements(getShape(access.pieces[0].source)) &&
           readsWholeTiles(access, target);
  }

  /// Inlines the first source for which that pays.
  bool composeOne(Operation *op, Access &access, Location &loc) const {
    for (auto [position, piece] : llvm::enumerate(access.pieces)) {
      auto inner =
          piece.source ? piece.source.getDefiningOp<core::RemapOp>() : nullptr;
      if (!inner || !mayFuse(inner, op) || isLastingUpdate(inner)) {
        continue;
      }
      Access innerAccess = Access::ofRemap(inner);
      std::optional<Access> composed =
          access.inlineSource(position, innerAccess);
      if (composed && composed->pieces.size() <= kMaxPieces &&
          composed->lookups.size() <= kMaxLookups &&
          !composed->isTooIntricate() &&
          !(isReadInPlace(op, access) && !readsWholeTiles(*composed, target)) &&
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
};

struct Optimize final : impl::OptimizeBase<Optimize> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> target = Target::get(getOperation());
    if (failed(target)) {
      return signalPassFailure();
    }
    RewritePatternSet patterns(&getContext());
    patterns.add<ComposeRemaps>(&getContext(), *target);
    populateSinkPatterns(patterns, *target);
    populateSoftmaxPatterns(patterns);
    core::ElementwiseOp::getCanonicalizationPatterns(patterns, &getContext());
    FrozenRewritePatternSet frozen(std::move(patterns));
    auto optimize = [&](func::FuncOp program) {
      IRRewriter rewriter(program);
      DominanceInfo dominance;
      flattenPaddedInputs(program);
      // Stopping short of a fixed point leaves valid, slower code.
      auto simplify = [&] {
        (void)applyPatternsGreedily(
            program, frozen,
            GreedyRewriteConfig()
                .setUseTopDownTraversal()
                .enableConstantCSE(false)
                .setRegionSimplificationLevel(
                    GreedySimplifyRegionLevel::Disabled));
      };
      simplify();
      if (formAttention(program)) {
        simplify();
      }
      if (stageGathers(program, *target)) {
        simplify();
      }
      if (foldThinShapes(program)) {
        simplify();
      }
      eliminateCommonSubExpressions(rewriter, dominance, program);
      foldNorms(program);
      mergeSiblingProducts(program, *target);
      checkWeightsOnce(program, *target);
      simplify();
      return success();
    };
    if (failed(forEachProgram(getOperation(), optimize))) {
      signalPassFailure();
    }
  }
};

} // namespace
} // namespace mlir::tt
