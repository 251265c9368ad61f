#include "compiler/Dialect/TTIR/TTIROps.h"

#define GET_OP_CLASSES
#include "compiler/Dialect/TTIR/TTIROps.cpp.inc"

namespace mlir::tt::ttir {

void TTIRDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/TTIR/TTIROps.cpp.inc"
      >();
  registerElementwiseOps();
  registerCompositeOps();
  // Older names reach the import as unknown ops.
  allowUnknownOperations();
}

LogicalResult MatmulOp::verify() {
  return checkResult(*this,
                     inferMatmul(*this, getShape(getA()), getShape(getB()),
                                 getTransposeA(), getTransposeB()));
}

LogicalResult ConstantOp::verify() {
  auto value = dyn_cast<DenseIntOrFPElementsAttr>(getValue());
  if (!value || !isElementType(value.getElementType())) {
    return emitOpError("needs its value written as dense<...> numbers");
  }
  return checkResult(*this, Shape(value.getType().getShape()));
}

LogicalResult BitcastConvertOp::verify() {
  if (getInput().getType().getElementTypeBitWidth() !=
      getType().getElementTypeBitWidth()) {
    return emitOpError("needs element types of one width");
  }
  return success();
}

LogicalResult ToLayoutOp::verify() {
  return checkResult(*this, Shape(getShape(getInput())));
}

} // namespace mlir::tt::ttir
