#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/ExtensibleDialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"

#include "compiler/Dialect/TTNN/TTNNDialect.h.inc"
#include "compiler/Dialect/TTNN/TTNNEnums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "compiler/Dialect/TTNN/TTNNAttrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "compiler/Dialect/TTNN/TTNNTypes.h.inc"

namespace mlir::tt::ttnn {

/// Null for anything but a statically shaped tensor with a layout.
TensorLayoutAttr getLayout(Type type);

bool hasLayout(Type type, Layout layout, Place place);
RankedTensorType withLayout(Type tensor, Layout layout, Place place);
RankedTensorType withoutLayout(Type tensor);

} // namespace mlir::tt::ttnn

#define GET_OP_CLASSES
#include "compiler/Dialect/TTNN/TTNNOps.h.inc"
