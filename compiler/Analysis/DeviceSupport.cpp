#include "compiler/Analysis/DeviceSupport.h"

#include "compiler/Dialect/Core/Access.h"
#include "compiler/Dialect/TT/DeviceLayout.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tt {

/// Whether the device has code for an op, whatever its types.
static bool hasKernel(Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<core::ElementwiseOp, core::ReduceOp>([](auto known) {
        return getPrimitive(known.getFn()).sfpu.has_value();
      })
      .Default(isa<core::ContractOp, core::RemapOp>(op));
}

static bool kernelTakes(Operation *op, LaneType type) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<core::ElementwiseOp, core::ReduceOp>([&](auto known) {
        return getPrimitive(known.getFn()).sfpu->getCycles(type) != 0;
      })
      .Default(isa<core::RemapOp>(op) || isFloat(type));
}

std::optional<std::string> explainUnsupported(Operation *op) {
  // These move bits, or nothing.
  if (isa<core::ToLayoutOp, core::ConstantOp>(op)) {
    return std::nullopt;
  }
  if (!hasKernel(op)) {
    return isa<core::ScatterOp, core::SortOp>(op)
               ? "it has no device kernel for this size and type"
               : "it has no device kernel";
  }
  if (auto remap = dyn_cast<core::RemapOp>(op);
      remap && remap.getSources().size() > kMaxPieces) {
    return "a kernel reads at most " + std::to_string(kMaxPieces) + " sources";
  }
  auto refuse = [](StringRef text, Type type) {
    std::string reason = text.str();
    llvm::raw_string_ostream(reason) << type;
    return reason;
  };
  for (Type type : llvm::concat<Type>(llvm::to_vector(op->getOperandTypes()),
                                      llvm::to_vector(op->getResultTypes()))) {
    auto tensor = cast<RankedTensorType>(type);
    if (applies(op, Fn::BitcastConvert) && needsHolder(tensor)) {
      return refuse("the device does not keep the bits of ",
                    tensor.getElementType());
    }
  }
  Value last = op->getOperands().back();
  if (!kernelTakes(op, *getLaneType(getHolder(getElementType(last))))) {
    return refuse("its device kernel does not take ", getElementType(last));
  }
  return std::nullopt;
}

bool isTooLargeToStore(Value tensor) {
  return countElements(getShape(tensor)) > INT32_MAX;
}

std::optional<std::string> explainTooLarge(Operation *op) {
  for (Value tensor :
       llvm::concat<Value>(llvm::to_vector(op->getOperands()),
                           llvm::to_vector_of<Value>(op->getResults()))) {
    if (isTooLargeToStore(tensor) &&
        !isa<core::ToLayoutOp, core::ConstantOp>(op)) {
      std::string reason = "there are 2^31 elements or more in ";
      llvm::raw_string_ostream(reason) << tensor.getType();
      return reason;
    }
  }
  return std::nullopt;
}

} // namespace mlir::tt
