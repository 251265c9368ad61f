#pragma once

#include "compiler/Dialect/TTMetal/TTMetalOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tt {

/// Checks what op verifiers cannot, since it takes the chip and the order of
/// the ops: that buffers and kernels fit, do not overlap, and are live when
/// used.
LogicalResult checkMemory(func::FuncOp program, const Target &target);

/// The sharded L1 operand that a circular buffer lies over, if there is one.
ttmetal::AllocOp findAliasedBuffer(ttmetal::DispatchOp dispatch,
                                   ttkernel::CBType cb);

} // namespace mlir::tt
