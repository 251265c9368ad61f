#include "compiler/Dialect/TTMetal/TTMetalOps.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "compiler/Dialect/TTMetal/TTMetalDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "compiler/Dialect/TTMetal/TTMetalAttrs.cpp.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/TTMetal/TTMetalOps.cpp.inc"

namespace mlir::tt::ttmetal {

void TTMetalDialect::initialize() {
  addAttributes<CoreRangeAttr, AddressAttr>();
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/TTMetal/TTMetalOps.cpp.inc"
      >();
}

LogicalResult CoreRangeAttr::verify(function_ref<InFlightDiagnostic()> error,
                                    ArrayRef<int64_t> offset,
                                    ArrayRef<int64_t> size) {
  if (offset.size() != 2) {
    return error() << "a core range's offset is ROWxCOL";
  }
  return GridAttr::verify(error, size);
}

bool CoreRangeAttr::overlaps(CoreRangeAttr other) const {
  return llvm::all_of(std::array{0, 1}, [&](int axis) {
    return getOffset()[axis] <
               other.getOffset()[axis] + other.getSize()[axis] &&
           other.getOffset()[axis] < getOffset()[axis] + getSize()[axis];
  });
}

} // namespace mlir::tt::ttmetal
