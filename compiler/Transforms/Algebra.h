#pragma once

#include "mlir/IR/PatternMatch.h"

namespace mlir::tt {

/// Folds constants and casts, and puts cheaper arithmetic in place of dearer.
/// Each rewrite holds for NaN, infinities and signed zeros too.
void populateAlgebraPatterns(RewritePatternSet &patterns);

/// A constant of the type that `op` gives, with that op's attributes.
Value createSplat(PatternRewriter &rewriter, Operation *op, Attribute element);

} // namespace mlir::tt
