#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tt {

/// Puts each core op of a program in a `tt.region`. Without `fuse`, a region
/// holds parts of one op of the model.
LogicalResult formRegions(func::FuncOp program, bool fuse);

} // namespace mlir::tt
