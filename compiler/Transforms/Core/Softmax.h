#pragma once

#include "mlir/IR/PatternMatch.h"

namespace mlir::tt {

/// Makes a softmax that is spelt out as cheap as `ttir.softmax`.
void populateSoftmaxPatterns(RewritePatternSet &patterns);

} // namespace mlir::tt
