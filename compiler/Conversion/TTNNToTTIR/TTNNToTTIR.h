#pragma once

#include "mlir/Pass/Pass.h"

namespace mlir::tt {

/// `--convert-ttnn-to-ttir`, which hands library ops to the kernel generator.
/// A `ttnn.begin_call` goes before each, to mark the commands that it takes.
std::unique_ptr<Pass> createConvertTTNNToTTIRPass();

} // namespace mlir::tt
