#pragma once

#include "compiler/Dialect/TTIR/ShapeRules.h"
#include "compiler/Support/Indexing.h"

namespace mlir::tt::ttir {

/// What an op with the trait `ViewLike` shows of its operand.
FailureOr<View> getView(Operation *op);

} // namespace mlir::tt::ttir
