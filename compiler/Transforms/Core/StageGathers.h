#pragma once

#include "compiler/Dialect/TT/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tt {

/// A remap that changes the last axis is copied an element at a time by a
/// RISC-V processor. Where it is faster, this makes it transposes of whole
/// tiles and gathers of whole rows. Gives whether it did.
bool stageGathers(func::FuncOp program, const Target &target);

} // namespace mlir::tt
