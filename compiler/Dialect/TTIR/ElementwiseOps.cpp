#include "compiler/Dialect/TTIR/TTIROps.h"

#include "compiler/Dialect/TTIR/Registration.h"

#define GET_OP_CLASSES
#include "compiler/Dialect/TTIR/ElementwiseOps.cpp.inc"

void mlir::tt::ttir::TTIRDialect::registerElementwiseOps() {
  detail::registerOps<
#define GET_OP_LIST
#include "compiler/Dialect/TTIR/ElementwiseOps.cpp.inc"
      >(*this);
}
