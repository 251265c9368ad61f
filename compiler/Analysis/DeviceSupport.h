#pragma once

#include "mlir/IR/Operation.h"

namespace mlir::tt {

/// Why the device cannot run a core op, or nothing if it can.
std::optional<std::string> explainUnsupported(Operation *op);

/// Kernels index in 32 bits, which limits the tensors that they read and write.
bool isTooLargeToStore(Value tensor);
/// The same as a reason, if that is so of an operand or a result of `op`.
std::optional<std::string> explainTooLarge(Operation *op);

} // namespace mlir::tt
