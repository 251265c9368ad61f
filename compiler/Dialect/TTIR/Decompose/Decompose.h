#pragma once

#include "mlir/Pass/Pass.h"

namespace mlir::tt {

/// `--ttir-decompose`, which leaves the core ops that docs/ttir.md lists.
std::unique_ptr<Pass> createDecomposePass();

} // namespace mlir::tt
