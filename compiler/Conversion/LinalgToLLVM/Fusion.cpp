#include "compiler/Conversion/LinalgToLLVM/Steps.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::tt::cpu {

/// Fusing copies the consumer's body, so very long chains are cut.
constexpr size_t kMaxFusedOps = 256;

static bool shouldFuse(OpOperand *operand) {
  auto producer = operand->get().getDefiningOp<linalg::GenericOp>();
  auto consumer = cast<linalg::LinalgOp>(operand->getOwner());
  if (!producer || !producer->hasOneUse() || isPackableMatmul(consumer) ||
      consumer.getBlock()->getOperations().size() > kMaxFusedOps) {
    return false;
  }
  auto type = cast<ShapedType>(operand->get().getType());
  return !consumer.hasDynamicShape() &&
         type.getNumElements() ==
             ShapedType::getNumElements(consumer.getStaticLoopRanges());
}

LogicalResult fuseElementwise(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  linalg::populateElementwiseOpsFusionPatterns(patterns, shouldFuse);
  // The IR is right even if the driver stops before a fixed point.
  (void)applyPatternsGreedily(module, std::move(patterns),
                              GreedyRewriteConfig().setUseTopDownTraversal());
  return success();
}

} // namespace mlir::tt::cpu
