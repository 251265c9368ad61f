#include "compiler/Dialect/TTKernel/TTKernelOps.h"

#include "mlir/IR/Builders.h"

#include "compiler/Dialect/TTKernel/TTKernelDialect.cpp.inc"
#include "compiler/Dialect/TTKernel/TTKernelInterfaces.cpp.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/TTKernel/TTKernelOps.cpp.inc"

namespace mlir::tt::ttkernel {
namespace {

/// Buffer types are long and appear in every call, so they print as aliases.
struct Aliases final : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Type type, raw_ostream &os) const override {
    auto cb = dyn_cast<CBType>(type);
    if (!cb) {
      return AliasResult::NoAlias;
    }
    os << stringifyEnum(cb.getPort());
    return AliasResult::OverridableAlias;
  }
};

} // namespace

void TTKernelDialect::initialize() {
  registerAttributesAndTypes();
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/TTKernel/TTKernelOps.cpp.inc"
      >();
  addInterfaces<Aliases>();
}

std::string spellLibraryCall(StringRef name, ArrayRef<StringRef> parameters) {
  std::string text = "tw::" + name.str();
  return parameters.empty()
             ? text
             : text + "<tw::" + llvm::join(parameters, ", tw::") + ">";
}

std::string spellReduction(ReduceType type, ReduceDim dim) {
  constexpr std::array kDims = {"ROW", "COL", "SCALAR"};
  return std::string(type == ReduceType::SUM ? "PoolType::SUM"
                                             : "PoolType::MAX") +
         ", ReduceDim::REDUCE_" + kDims[static_cast<size_t>(dim)];
}

LogicalResult ExternalOp::verify() {
  if ((*this)->getPrevNode() ||
      !isa_and_nonnull<ReturnOp>((*this)->getNextNode())) {
    return emitOpError("must be followed by ttkernel.return, and nothing else");
  }
  for (NamedAttribute define :
       getDefines() ? getDefines()->getValue() : ArrayRef<NamedAttribute>()) {
    if (!isa<StringAttr>(define.getValue())) {
      return emitOpError("needs a string for the define ") << define.getName();
    }
  }
  return success();
}

} // namespace mlir::tt::ttkernel
