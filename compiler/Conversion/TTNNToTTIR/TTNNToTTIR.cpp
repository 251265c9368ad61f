#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Dialect/TTIR/TTIRDialect.h"
#include "compiler/Dialect/TTMetal/TTMetalOps.h"
#include "compiler/Dialect/TTNN/LibraryOps.h"
#include "compiler/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tt {

#define GEN_PASS_DEF_CONVERTTTNNTOTTIR
#include "compiler/Passes.h.inc"

namespace {

SmallVector<Type> withoutLayouts(TypeRange types) {
  return llvm::map_to_vector(
      types, [](Type type) -> Type { return ttnn::withoutLayout(type); });
}

void dropLayouts(ValueRange values) {
  for (Value value : values) {
    value.setType(ttnn::withoutLayout(value.getType()));
  }
}

void convertOp(Operation *op) {
  OpBuilder builder(op);
  if (ttnn::isLibraryOp(op)) {
    op->replaceAllUsesWith(
        ttnn::createTTIROp(builder, op, ttnn::getTensorOperands(op)));
  } else if (isa<func::CallOp>(op)) {
    dropLayouts(op->getResults());
    for (Type type : op->getResultTypes()) {
      Value destination =
          tensor::EmptyOp::create(builder, op->getLoc(), type, ValueRange());
      op->insertOperands(op->getNumOperands(), destination);
    }
  } else if (isa<ttnn::ToLayoutOp, ttnn::ToDeviceOp, ttnn::FromDeviceOp>(op)) {
    op->getResult(0).replaceAllUsesWith(op->getOperand(0));
  }
}

void convertFunction(func::FuncOp function) {
  SmallVector<Type> results = withoutLayouts(function.getResultTypes());
  SmallVector<Type> arguments = withoutLayouts(function.getArgumentTypes());
  if (function.isExternal()) {
    arguments.append(results);
  }
  function.setType(
      FunctionType::get(function.getContext(), arguments, results));
  for (Block &body : function) {
    dropLayouts(body.getArguments());
    llvm::for_each(llvm::make_pointer_range(body), convertOp);
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body))) {
      if (isa<ttnn::TTNNDialect>(op.getDialect())) {
        op.erase();
      }
    }
  }
}

void markLibraryOps(func::FuncOp function) {
  int64_t count = 0;
  for (Operation &op : function.getOps()) {
    OpBuilder builder(&op);
    if (isa<func::CallOp, func::ReturnOp>(op)) {
      ttnn::BeginCallOp::create(builder, op.getLoc(), StringAttr());
    } else if (isGraphOp(&op)) {
      ttnn::BeginCallOp::create(builder, op.getLoc(), getOrigin(&op));
      op.setAttr(kFusionGroupAttr, builder.getI64IntegerAttr(count++));
    }
  }
}

struct ConvertTTNNToTTIR final
    : impl::ConvertTTNNToTTIRBase<ConvertTTNNToTTIR> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(ttnn::checkPrograms(module))) {
      return signalPassFailure();
    }

    llvm::for_each(module.getOps<func::FuncOp>(), convertFunction);
    // The golden check compiles this text, which must be free of the marks.
    recordText(module, kTTIRAttrName, module);
    llvm::for_each(getPrograms(module), markLibraryOps);
  }
};

} // namespace
} // namespace mlir::tt
