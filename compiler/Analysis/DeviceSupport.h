#pragma once

#include "mlir/IR/Operation.h"

namespace mlir::tt {

/// Why the device cannot run a core op, or nothing if it can.
std::optional<std::string> explainUnsupported(Operation *op);

} // namespace mlir::tt
