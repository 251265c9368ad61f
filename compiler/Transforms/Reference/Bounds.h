#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tt::core {

/// Follows the results of a dispatch's function with a radius for each, in f64:
/// how far from that result the device's may be. NaN means that no bound is
/// known, and the radius of an exact result is a zero of rank 0.
LogicalResult addErrorBounds(func::FuncOp function);

} // namespace mlir::tt::core
