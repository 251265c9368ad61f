#include "compiler/Analysis/CostModel.h"
#include "compiler/Passes.h"
#include "compiler/Transforms/Tile/BlockMatmul.h"
#include "compiler/Transforms/Tile/Mistakes.h"
#include "compiler/Transforms/Tile/ProductGuard.h"
#include "compiler/Transforms/Tile/ReadAhead.h"
#include "compiler/Transforms/Tile/SplitRows.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::tt {

#define GEN_PASS_DEF_BLOCKTILES
#include "compiler/Passes.h.inc"

namespace {

using namespace tile;

/// Gathering runs keeps a RISC-V processor busy far longer than the NoC, so the
/// two of a core then take a tile each. With few runs to a tile DRAM sets the
/// pace, and each NoC is slow one way.
bool gathersOnBothProcessors(ProgramOp program, TileBuilder &b,
                             const Target &target) {
  ParallelOp parallel = program.getParallel();
  Block &body = *parallel.getBody();
  if (isa<IfChangedOp>(body.front())) {
    return llvm::hasSingleElement(body.without_terminator()) &&
           b.isIndexedBy(cast<Indexed>(body.front()), parallel) &&
           ArrayRef(program.getResultGrid()) == parallel.getCounts();
  }
  LoadOp load = findMove(program);
  if (!load || !DeviceLayout(program.getType()).tiled) {
    return false;
  }
  TileRead read = planRead(load, target);
  return estimateRead(read, target) > 2 * estimateTransfer(read.format, target);
}

/// Gives each core a run of the iterations.
void distribute(ProgramOp program, const Target &target) {
  TileBuilder b(program);
  ParallelOp old = program.getParallel();
  int64_t tiles = countElements(old.getCounts());
  int64_t threads = tiles > target.getCoreCount() &&
                            gathersOnBothProcessors(program, b, target)
                        ? 2
                        : 1;
  int64_t items = llvm::divideCeilSigned(tiles, threads);
  // Where the result is in runs, each core computes its own. Those past its end
  // have their stores dropped.
  DeviceLayout result(program.getType());
  if (int64_t own = result.run * tiles;
      own != 0 && own % (result.getPageCount() * threads) == 0) {
    items = own / (result.getPageCount() * threads) * target.getCoreCount();
  }
  int64_t rows =
      std::min(target.rows, llvm::divideCeilSigned(items, target.cols));
  int64_t cols = std::min(target.cols, llvm::divideCeilSigned(items, rows));
  b.setInsertionPointAfter(old);
  b.parallel(items, [&](const Exprs &item) {
     for (int64_t turn = 0; turn < threads; ++turn) {
       b.bind(old.getIvs(),
              splitIndex(item[0] * threads + turn, old.getCounts()));
       IRMapping values;
       for (Operation &op : old.getBody()->without_terminator()) {
         b.copy(op, values)->walk([&](Operation *each) {
           if (threads > 1 && isa<LoadOp, StoreOp>(each)) {
             each->setAttr("thread",
                           b.getAttr<ThreadAttr>(turn == 0 ? Thread::Reader
                                                           : Thread::Writer));
           }
         });
       }
     }
   }).setCores(Shape{rows, cols});
  old.erase();
}

struct BlockTiles final : impl::BlockTilesBase<BlockTiles> {
  void runOnOperation() override {
    MatmulPlans plans;
    auto block = [&](ProgramOp program, const Target &target) -> LogicalResult {
      if (program.getParallel().getCores()) {
        return success();
      }
      if (failed(refuseMistakes(program, target))) {
        return failure();
      }
      if (FailureOr<bool> isMatmul = blockMatmul(program, target, plans);
          failed(isMatmul) || *isMatmul) {
        return isMatmul;
      }
      if (!program.getFastMath()) {
        TileBuilder b(program);
        SmallVector<ProductOp> products;
        program.walk([&](ProductOp product) { products.push_back(product); });
        ProductGuard guard(b, program);
        for (ProductOp product : products) {
          guard.guard(product);
        }
      }
      bool hasTeams = splitRows(program, target);
      readRowsAhead(program, target, estimateSpareBytes(program, target));
      if (!hasTeams) {
        distribute(program, target);
      }
      return success();
    };
    if (failed(forEachTileProgram(getOperation(), block))) {
      signalPassFailure();
    }
  }
};

} // namespace
} // namespace mlir::tt
