#pragma once

#include "mlir/IR/Block.h"

namespace mlir::tt {

/// Decomposes the ops of one function's body, and removes the unused ones.
LogicalResult decomposeGraph(Block &graph);

} // namespace mlir::tt
