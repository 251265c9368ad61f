#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tt {

/// Rewrites TTIR ops that the library lacks in terms of those that it has,
/// where that is possible.
void rewriteForLibrary(func::FuncOp function);

} // namespace mlir::tt
