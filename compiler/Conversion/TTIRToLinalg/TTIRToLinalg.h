#pragma once

#include "mlir/Pass/Pass.h"

namespace mlir::tt {

/// `--convert-ttir-to-linalg`, on the functions of `getCpuCode(module)`. It
/// decomposes them first. Integers lose their signedness, and tensors their
/// layouts.
std::unique_ptr<Pass> createConvertTTIRToLinalgPass();

} // namespace mlir::tt
