// The elementwise ops and the other core ops. The rest are in CompositeOps.h.

#pragma once

#include "compiler/Dialect/TTIR/TTIRDialect.h"

#define GET_OP_CLASSES
#include "compiler/Dialect/TTIR/ElementwiseOps.h.inc"

namespace mlir::tt::ttir {
/// The value that the reduction of this name gives for no elements.
TypedAttr getIdentity(StringRef reduction, Type type);
} // namespace mlir::tt::ttir

#define GET_OP_CLASSES
#include "compiler/Dialect/TTIR/TTIROps.h.inc"
