// The TTNN ops that compute. Each is the twin of a TTIR op.
#pragma once

#include "compiler/Dialect/TTNN/TTNNOps.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tt::ttnn {

inline constexpr StringLiteral kComputeConfigAttr = "compute_config";

bool isLibraryOp(Operation *op);

OperationName getTwinName(Operation *libraryOp);

/// Creates the twin of `ttirOp`, with results in tiles in DRAM. An op that
/// makes a tensor from nothing takes the device as its operand, or else makes a
/// row-major tensor on the host.
Operation *createLibraryOp(OpBuilder &builder, Operation *ttirOp,
                           ValueRange operands);

/// Creates the TTIR twin of a valid library op, on tensors without layouts.
Operation *createTTIROp(OpBuilder &builder, Operation *libraryOp,
                        ValueRange operands);

/// The operands of a library op, less the device.
OperandRange getTensorOperands(Operation *libraryOp);

/// Whether the result takes over the memory of the first operand.
bool updatesInPlace(Operation *op);

/// Checks that a module is wholly TTNN, as its translations need.
LogicalResult checkPrograms(ModuleOp module);

} // namespace mlir::tt::ttnn
