#include "compiler/Dialect/StableHLO/StableHLO.h"
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Import/Steps.h"
#include "compiler/Support/Elements.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tt::import {

constexpr unsigned kMaxDepth = 16;

static LogicalResult checkState(Operation *op, TypeRange types) {
  for (Type type : types) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor || tensor.getEncoding() ||
        !isElementType(tensor.getElementType())) {
      return op->emitOpError("can carry only tensors without a layout, not ")
             << type;
    }
  }
  return success();
}

static LogicalResult checkCondition(Operation *op, Value condition) {
  auto extract = condition.getDefiningOp<tensor::ExtractOp>();
  if (!extract || !extract.getIndices().empty()) {
    return op->emitOpError("needs its condition from a tensor<i1>, as in "
                           "`tensor.extract %condition[] : tensor<i1>`");
  }
  return success();
}

static LogicalResult check(Operation *op) {
  if (auto condition = dyn_cast<scf::ConditionOp>(op)) {
    return checkCondition(op, condition.getCondition());
  }
  if (!isControlFlow(op)) {
    bool isOtherFlow = op->getNumRegions() != 0 &&
                       !stablehlo::isStableHLO(op) &&
                       !op->hasTrait<OpTrait::IsIsolatedFromAbove>() &&
                       op->walk([](Operation *inner) {
                           return WalkResult(failure(isGraphOp(inner) ||
                                                     isa<func::CallOp>(inner)));
                         }).wasInterrupted();
    bool carriesTensors =
        op->getName().getDialectNamespace() == "scf" &&
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
    return isOtherFlow || carriesTensors
               ? op->emitOpError("is control flow that a graph cannot have; "
                                 "write it with scf.while or scf.if")
               : success();
  }
  unsigned depth = 0;
  for (Operation *outer = op; isControlFlow(outer);
       outer = outer->getParentOp()) {
    ++depth;
  }
  if (depth > kMaxDepth) {
    return op->emitOpError("is nested past the limit of ") << kMaxDepth;
  }
  auto branch = dyn_cast<scf::IfOp>(op);
  return failure(failed(checkState(op, op->getResultTypes())) ||
                 failed(branch ? checkCondition(op, branch.getCondition())
                               : checkState(op, op->getOperandTypes())));
}

LogicalResult checkControlFlow(func::FuncOp graph) {
  if (!llvm::all_of(getOpsInOrder(graph),
                    [](Operation *op) { return succeeded(check(op)); })) {
    return failure();
  }
  if (!graph.getBody().hasOneBlock() ||
      !isa<func::ReturnOp>(graph.front().back())) {
    return graph.emitOpError(
        "cannot have control flow but scf.while and scf.if");
  }
  return success();
}

} // namespace mlir::tt::import
