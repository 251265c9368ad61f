#include "compiler/Dialect/TT/TTDialect.h"
#include "compiler/Dialect/TTIR/TTIRDialect.h"
#include "compiler/Dialect/TTNN/TTNNOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "compiler/Dialect/TTNN/TTNNDialect.cpp.inc"
#include "compiler/Dialect/TTNN/TTNNEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "compiler/Dialect/TTNN/TTNNAttrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "compiler/Dialect/TTNN/TTNNTypes.cpp.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/TTNN/TTNNOps.cpp.inc"

namespace mlir::tt::ttnn {

namespace {
struct LayoutAliases final : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attribute, raw_ostream &os) const override {
    auto layout = dyn_cast<TensorLayoutAttr>(attribute);
    if (!layout) {
      return AliasResult::NoAlias;
    }
    os << (layout.getPlace() == Place::Host ? "host_" : "dram_")
       << stringifyLayout(layout.getLayout());
    return AliasResult::FinalAlias;
  }
};
} // namespace

void TTNNDialect::initialize() {
  addAttributes<TensorLayoutAttr, ComputeConfigAttr>();
  addTypes<DeviceType>();
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/TTNN/TTNNOps.cpp.inc"
      >();
  addInterfaces<LayoutAliases>();
  registerLibraryOps();
}

TensorLayoutAttr getLayout(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape()
             ? dyn_cast_if_present<TensorLayoutAttr>(tensor.getEncoding())
             : nullptr;
}

bool hasLayout(Type type, Layout layout, Place place) {
  return getLayout(type) ==
         TensorLayoutAttr::get(type.getContext(), layout, place);
}

RankedTensorType withLayout(Type tensor, Layout layout, Place place) {
  return cast<RankedTensorType>(tensor).cloneWithEncoding(
      TensorLayoutAttr::get(tensor.getContext(), layout, place));
}

RankedTensorType withoutLayout(Type tensor) {
  return cast<RankedTensorType>(tensor).dropEncoding();
}

LogicalResult DeallocateOp::verify() {
  for (Operation *user : getInput().getUsers()) {
    if (user->getBlock() == (*this)->getBlock() &&
        (*this)->isBeforeInBlock(user)) {
      InFlightDiagnostic error = emitOpError("frees a tensor that is in use");
      error.attachNote(user->getLoc()) << "it is used again here";
      return error;
    }
  }
  return success();
}

} // namespace mlir::tt::ttnn
