#include "compiler/Conversion/TTIRToTTNN/TTIRToTTNN.h"
#include "compiler/Dialect/TTNN/LibraryOps.h"

namespace mlir::tt {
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

struct DeallocatePass final
    : PassWrapper<DeallocatePass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DeallocatePass)

  StringRef getArgument() const override { return "ttnn-deallocate"; }
  StringRef getDescription() const override {
    return "Free each device tensor after its last use";
  }
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      llvm::for_each(function.getBody(), insertDeallocations);
    }
  }
};

} // namespace

std::unique_ptr<Pass> createTTNNDeallocatePass() {
  return std::make_unique<DeallocatePass>();
}

} // namespace mlir::tt
