#include "compiler/Analysis/TileRead.h"
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Dialect/Tile/TileBuilder.h"
#include "compiler/Passes.h"

namespace mlir::tt {

#define GEN_PASS_DEF_UPDATEINPLACE
#include "compiler/Passes.h.inc"

namespace {

using namespace tile;

/// The argument that a move's result equals wherever nothing else replaces it.
BlockArgument findUpdated(ProgramOp program, LoadOp load) {
  Access access = load.getAccess();
  Access::Piece last = access.pieces.pop_back_val();
  if (!last.source || access.pieces.empty() ||
      !Access::of(last.source, access.shape, last.index).isIdentity()) {
    return nullptr;
  }
  // Any other read of it could see a tile that was already written.
  auto inside = cast<BlockArgument>(last.source);
  Value tensor = program.getInputs()[inside.getArgNumber()];
  return tensor.getType() == program.getType() && inside.hasOneUse() &&
                 llvm::count(program.getInputs(), tensor) == 1
             ? inside
             : nullptr;
}

ProgramOp createCopy(ProgramOp update, Value tensor) {
  TileBuilder b(update);
  auto copy = ProgramOp::create(b, tensor.getType(), tensor);
  copy.setMayHandOver(true);
  copy.setSourceOpsAttr(update.getSourceOpsAttr());
  Value inside = b.createBlock(&copy.getBodyRegion(), {}, tensor.getType(),
                               tensor.getLoc())
                     ->getArgument(0);
  b.parallel(copy.getResultGrid(),
             [&](const Exprs &tile) { b.store(b.load(inside, tile), tile); });
  tile::YieldOp::create(b);
  return copy;
}

/// Makes one of a program's inputs its output, or a copy if others need it.
void takeOver(ProgramOp program, BlockArgument inside, const Target &target) {
  OpOperand &input = program.getInputsMutable()[inside.getArgNumber()];
  auto producer = input.get().getDefiningOp<ProgramOp>();
  if (!producer || producer->getBlock() != program->getBlock() ||
      !producer->hasOneUse() || findViewed(producer, target)) {
    input.set(createCopy(program, input.get()));
  }
  program.getOutputMutable().assign(input.get());
}

LogicalResult updateInPlace(ProgramOp program, const Target &target) {
  if (program.getOutput() || isOnDevice(program.getType())) {
    return success();
  }
  BlockArgument inside;
  program.walk([&](ScatterOp scatter) { inside = scatter.getUpdated(); });
  if (inside) {
    takeOver(program, inside, target);
    return success();
  }
  LoadOp load = findMove(program);
  inside = load && !load.getGrid() ? findUpdated(program, load) : nullptr;
  if (!inside) {
    return success();
  }
  takeOver(program, inside, target);

  auto store = cast<StoreOp>(load->getNextNode());
  store.setThread(load.getThread());
  TileBuilder b(load);
  auto test =
      IfChangedOp::create(b, load.getSource(), load.getIvs(), load.getMap());
  b.createBlock(&test.getBodyRegion());
  Operation *end = tile::YieldOp::create(b);
  load->moveBefore(end);
  store->moveBefore(end);
  return success();
}

struct UpdateInPlace final : impl::UpdateInPlaceBase<UpdateInPlace> {
  void runOnOperation() override {
    if (failed(forEachTileProgram(getOperation(), updateInPlace))) {
      signalPassFailure();
    }
  }
};

} // namespace
} // namespace mlir::tt
