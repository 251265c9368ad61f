#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tt {

/// Writes a script that runs a TTNN module on the vendor's `ttnn` package.
LogicalResult translateTTNNToPython(ModuleOp module, raw_ostream &os);

} // namespace mlir::tt
