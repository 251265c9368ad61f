// Tiles pad the last two axes to 32, and moving data across them is slow. These
// rewrites of --ttir-optimize keep tensors in shapes that tile well.
#pragma once

#include "compiler/Analysis/TileRead.h"
#include "compiler/Dialect/Core/CoreOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tt {

/// The tiles that a tensor of this shape takes.
int64_t countPages(ArrayRef<int64_t> shape);

/// Makes remaps read a flattened copy of each argument or constant that would
/// be mostly padding, such as a convolution's weights. The transfer flattens.
void flattenPaddedInputs(func::FuncOp program);

/// Moves an elementwise op ahead of a slow permutation of its operands, so that
/// the permutation can meet the one that undoes it. A network that is written
/// channels-first then runs channels-last from one convolution to the next.
void populateSinkPatterns(RewritePatternSet &patterns, const Target &target);

/// Gives the op that defines `value` the per-op attributes of `from`.
Value inherit(Value value, Operation *from);

} // namespace mlir::tt
