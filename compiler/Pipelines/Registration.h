#pragma once

#include "mlir/IR/DialectRegistry.h"

namespace mlir::tt {

/// Adds every dialect that the tools read or write.
void registerDialects(DialectRegistry &registry);

/// Makes every pass and pipeline available by name.
void registerPasses();

} // namespace mlir::tt
