#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tt {

/// Turns a function's TTIR into core ops, and removes the unused ones.
LogicalResult decomposeFunction(func::FuncOp function);

} // namespace mlir::tt
