// Cores share a program's iterations out in order. Where it also goes through a
// tensor in order, each core uses one run of the pages, and may as well hold
// it.
#pragma once

#include "compiler/Dialect/Tile/TileOps.h"

namespace mlir::tt {

/// Whether each row of cores keeps to about its own share of an input, or of
/// the output. This only guides a choice, so it looks at a few iterations.
bool isUsedInOrder(OpOperand &operand, const Target &target);

/// The pages that each core should hold of such a tensor, or 0 if it has too
/// few.
int64_t chooseRun(RankedTensorType type, const Target &target);

} // namespace mlir::tt
