#include "compiler/Dialect/TTIR/CompositeOps.h"

#define GET_OP_CLASSES
#include "compiler/Dialect/TTIR/CompositeOps.cpp.inc"

void mlir::tt::ttir::TTIRDialect::registerCompositeOps() {
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/TTIR/CompositeOps.cpp.inc"
      >();
}
