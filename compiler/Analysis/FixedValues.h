#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tt {

/// The values of a program that are parameters or constants, or are computed
/// from those alone. Work on them is done once, by an initializer.
DenseSet<Value> findFixedValues(func::FuncOp program);

} // namespace mlir::tt
