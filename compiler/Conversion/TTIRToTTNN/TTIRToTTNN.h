#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tt {

/// `--convert-ttir-to-ttnn`. Hoisted functions stay in TTIR.
std::unique_ptr<Pass> createConvertTTIRToTTNNPass();

/// `--ttnn-deallocate`, which frees each device tensor after its last use.
std::unique_ptr<Pass> createTTNNDeallocatePass();

/// Rewrites TTIR ops that the library lacks in terms of those that it has,
/// where that is possible.
void rewriteForLibrary(func::FuncOp function);

} // namespace mlir::tt
