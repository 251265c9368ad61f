#pragma once

#include "compiler/Dialect/TT/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tt {

/// The second half of --ttir-allocate: gives each `ttmetal.alloc` its memory,
/// address and size, and frees it after its last use.
LogicalResult assignAddresses(func::FuncOp program, const Target &target);

} // namespace mlir::tt
