#include "compiler/Dialect/TTIR/TTIROps.h"

#define GET_OP_CLASSES
#include "compiler/Dialect/TTIR/ElementwiseOps.cpp.inc"

void mlir::tt::ttir::TTIRDialect::registerElementwiseOps() {
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/TTIR/ElementwiseOps.cpp.inc"
      >();
}
