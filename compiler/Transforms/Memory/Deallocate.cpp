#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Dialect/TTMetal/TTMetalOps.h"
#include "compiler/Dialect/Tile/TileOps.h"
#include "compiler/Passes.h"

namespace mlir::tt {

#define GEN_PASS_DEF_DEALLOCATE
#include "compiler/Passes.h.inc"

namespace {

using namespace ttmetal;

void deallocate(Block &block) {
  // Going backwards, the first use that is met is the last.
  DenseSet<Operation *> seen;
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (auto copy = dyn_cast<tile::ProgramOp>(op);
        copy && copy.getMayHandOver()) {
      AllocOp source = findBuffer(copy.getInputs()[0]);
      copy.setMayHandOver(source && source.getOwn() && !seen.contains(source));
    }
    OpBuilder builder(op.getContext());
    builder.setInsertionPointAfter(&op);
    for (Value operand : op.getOperands()) {
      // A buffer with a size was placed by hand, or already.
      AllocOp buffer = findBuffer(operand);
      if (buffer && seen.insert(buffer).second && !isa<DeallocOp>(op) &&
          !buffer.getSize()) {
        DeallocOp::create(builder, buffer.getLoc(), buffer);
      }
    }
  }
}

struct Deallocate final : impl::DeallocateBase<Deallocate> {
  void runOnOperation() override {
    for (func::FuncOp function : getProgramsAndInitializers(getOperation())) {
      for (Block *block : getGraphs(function)) {
        deallocate(*block);
      }
    }
  }
};

} // namespace
} // namespace mlir::tt
