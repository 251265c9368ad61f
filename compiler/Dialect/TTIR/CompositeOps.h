#pragma once

#include "compiler/Dialect/TTIR/TTIRDialect.h"

namespace mlir::tt::ttir {

/// Tables, such as the values of an `arange`, are stored in the program.
constexpr int64_t kMaxTableEntries = 1 << 26;

} // namespace mlir::tt::ttir

#define GET_OP_CLASSES
#include "compiler/Dialect/TTIR/CompositeOps.h.inc"
