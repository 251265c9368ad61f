#include "compiler/Dialect/TTNN/LibraryOps.h"
#include "compiler/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tt {

#define GEN_PASS_DEF_TTNNDEALLOCATE
#include "compiler/Passes.h.inc"

namespace {

bool isInDram(Value value) {
  ttnn::TensorLayoutAttr layout = ttnn::getLayout(value.getType());
  return layout && layout.getPlace() == ttnn::Place::DRAM;
}

void insertDeallocations(Block &block) {
  // Going backwards, the first use that is met is the last.
  DenseSet<Value> seen;
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (isa<ttnn::DeallocateOp>(op) || op.hasTrait<OpTrait::IsTerminator>()) {
      seen.insert_range(op.getOperands());
    } else if (ttnn::updatesInPlace(&op)) {
      seen.insert(op.getOperand(0));
    }
    OpBuilder builder(op.getContext());
    builder.setInsertionPointAfter(&op);
    for (ValueRange values :
         {ValueRange(op.getOperands()), ValueRange(op.getResults())}) {
      for (Value value : values) {
        if (isInDram(value) && seen.insert(value).second) {
          ttnn::DeallocateOp::create(builder, op.getLoc(), value);
        }
      }
    }
  }
}

struct TTNNDeallocate final : impl::TTNNDeallocateBase<TTNNDeallocate> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      llvm::for_each(function.getBody(), insertDeallocations);
    }
  }
};

} // namespace
} // namespace mlir::tt
