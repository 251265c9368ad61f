#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tt {

/// Tiles pad the last two axes to 32, so a 1000000x2x2 tensor would take 256
/// times its size. This restates the core ops on such tensors over matrices of
/// the same elements. Returns whether there were any.
bool foldThinShapes(func::FuncOp program);

} // namespace mlir::tt
