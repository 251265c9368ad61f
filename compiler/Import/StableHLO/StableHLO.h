// The import's two steps for StableHLO.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tt::import {

/// On the module: a scatter drops all of a window that is partly out of range,
/// as XLA does and JAX promises. The specification drops only that part.
constexpr StringLiteral kDropsWindowsAttr = "jax.scatter_drops_windows";

/// Verifies an op whose name and types are checked. Where it stands for
/// another, as a composite does for a call, that replaces it.
LogicalResult upgradeStableHLO(Operation *op);

/// Rewrites the StableHLO of a program, whose calls are inlined, as TTIR and
/// `scf`.
LogicalResult lowerStableHLO(func::FuncOp program);

} // namespace mlir::tt::import
