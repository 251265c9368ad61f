#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tt {

/// Gives each softmax between two products of the matrix unit the form that
/// `Attention` describes, and says if there was any. Where heads with a few
/// queries each share their keys, those become the rows of one matrix.
bool formAttention(func::FuncOp program);

} // namespace mlir::tt
