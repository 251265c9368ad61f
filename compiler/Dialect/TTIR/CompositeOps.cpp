#include "compiler/Dialect/TTIR/CompositeOps.h"

#include "compiler/Dialect/TTIR/Registration.h"

#define GET_OP_CLASSES
#include "compiler/Dialect/TTIR/CompositeOps.cpp.inc"

void mlir::tt::ttir::TTIRDialect::registerCompositeOps() {
  detail::registerOps<
#define GET_OP_LIST
#include "compiler/Dialect/TTIR/CompositeOps.cpp.inc"
      >(*this);
}
