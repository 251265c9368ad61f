#pragma once

#include "mlir/Pass/Pass.h"

namespace mlir::tt {

/// Decomposes the ops of one function's body, and removes the unused ones.
LogicalResult decomposeGraph(Block &graph);

/// `--ttir-decompose`, which leaves the core ops that docs/ttir.md lists.
std::unique_ptr<Pass> createDecomposePass();

} // namespace mlir::tt
