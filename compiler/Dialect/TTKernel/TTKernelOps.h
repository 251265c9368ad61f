#pragma once

#include "compiler/Dialect/TTKernel/TTKernelAttrs.h"

namespace mlir::tt::ttkernel {

/// `tw::name<tw::A, tw::B>`.
std::string spellLibraryCall(StringRef name, ArrayRef<StringRef> parameters);

/// `PoolType::SUM, ReduceDim::REDUCE_ROW`.
std::string spellReduction(ReduceType type, ReduceDim dim);

} // namespace mlir::tt::ttkernel

#define GET_OP_CLASSES
#include "compiler/Dialect/TTKernel/TTKernelOps.h.inc"
