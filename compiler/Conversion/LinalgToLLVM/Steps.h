// Our own steps of `--linalg-to-llvm-pipeline`, in order.

#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlir::linalg {
class LinalgOp;
} // namespace mlir::linalg

namespace mlir::tt::cpu {

/// Marks the functions to export, and removes their destinations. Bufferization
/// puts the results' buffers in their place.
LogicalResult prepareFunctions(ModuleOp module);

/// Fuses elementwise ops wherever no element is then computed twice.
LogicalResult fuseElementwise(ModuleOp module);

/// Gives a buffer that is returned twice a copy, since each result is to have
/// a buffer of the caller's.
LogicalResult copyRepeatedResults(ModuleOp module);

/// Gives each empty buffer that a function takes a type of one element, as only
/// such a type can be passed as a bare pointer.
LogicalResult padEmptyArguments(ModuleOp module);

/// Makes each op on buffers a function of loops. Equal ops share one.
LogicalResult buildKernels(ModuleOp module);

/// Holds bf16 in i16, which x86 can move and select in vectors.
LogicalResult storeBFloatsAsIntegers(ModuleOp module);

/// Exports each public function under the one C signature, hides the rest, and
/// gives the module its target triple.
LogicalResult addEntryPoints(ModuleOp module);

/// Whether the op is a product of matrices that accumulates in f32, over loops
/// for the batch, then rows, columns and depth.
bool isPackableMatmul(linalg::LinalgOp op);

/// Replaces such an op on buffers with loops over packed blocks.
void lowerPackedMatmul(linalg::LinalgOp op, SymbolTable &symbols);

} // namespace mlir::tt::cpu
