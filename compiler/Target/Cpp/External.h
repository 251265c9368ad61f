#pragma once

#include "compiler/Dialect/TTKernel/TTKernelOps.h"
#include "compiler/Target/Cpp/KernelText.h"

namespace mlir::tt {

/// Reads a hand-written kernel, and the headers beside it that it includes.
FailureOr<KernelText> readExternal(ttkernel::ExternalOp op);

} // namespace mlir::tt
