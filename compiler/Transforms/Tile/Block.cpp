#include "compiler/Analysis/CostModel.h"
#include "compiler/Passes.h"
#include "compiler/Transforms/Tile/BlockMatmul.h"
#include "compiler/Transforms/Tile/Mistakes.h"
#include "compiler/Transforms/Tile/ProductGuard.h"
#include "compiler/Transforms/Tile/SplitRows.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::tt {

#define GEN_PASS_DEF_BLOCKTILES
#include "compiler/Passes.h.inc"

namespace {

using namespace tile;

/// Whether two loads, each directly in a loop, read the same tiles in order.
bool readSameRow(LoadOp a, LoadOp b) {
  auto isSame = [](Value x, Value y) {
    auto first = cast<BlockArgument>(x);
    auto second = cast<BlockArgument>(y);
    return x == y || (isa<ForOp>(first.getOwner()->getParentOp()) &&
                      isa<ForOp>(second.getOwner()->getParentOp()) &&
                      first.getArgNumber() == second.getArgNumber());
  };
  return a.getSource() == b.getSource() &&
         a.getProperties() == b.getProperties() &&
         cast<ForOp>(a->getParentOp()).getCounts() ==
             cast<ForOp>(b->getParentOp()).getCounts() &&
         llvm::equal(a.getIvs(), b.getIvs(), isSame);
}

/// Where several loops read one row and it fits, it is loaded once, before
/// them.
void keepRows(ProgramOp program, TileBuilder &b, const Target &target) {
  // What the other buffers may come to need is set aside first.
  int64_t spare = program.getL1Bytes(target);
  program.walk([&](Operation *op) {
    auto gather = dyn_cast<GatherOp>(op);
    int64_t tiles = gather ? 4 + gather.getType().getCount()
                    : isa<LoadOp, StoreOp, ScatterOp, ForOp>(op) ? 4
                                                                 : 0;
    spare -= tiles * getTileBytes(DataType::Float32);
  });
  SmallVector<SmallVector<LoadOp>> rows;
  for (auto loop : program.getParallel().getOps<ForOp>()) {
    for (auto load : loop.getOps<LoadOp>()) {
      if (llvm::all_of(load->getUsers(), llvm::IsaPred<UnpackOp>)) {
        auto *row = llvm::find_if(rows, [&](ArrayRef<LoadOp> known) {
          return readSameRow(known[0], load);
        });
        (row == rows.end() ? rows.emplace_back() : *row).push_back(load);
      }
    }
  }
  if (llvm::all_of(rows,
                   [](ArrayRef<LoadOp> row) { return row.size() == 1; })) {
    return;
  }
  program.walk(
      [&](LoadOp load) { spare -= planRead(load, target).getCacheBytes(); });
  for (ArrayRef<LoadOp> row : rows) {
    LoadOp first = row[0];
    auto loop = cast<ForOp>(first->getParentOp());
    int64_t bytes = countElements(loop.getCounts()) *
                    getTileBytes(planRead(first, target).format);
    if (row.size() == 1 || bytes > spare) {
      continue;
    }
    spare -= std::min(2 * bytes, spare);
    b.setInsertionPoint(loop);
    Value kept = b.collect(loop.getCounts(), [&](const Exprs &step) {
      Exprs own = llvm::map_to_vector(loop.getIvs(),
                                      [&](Value iv) { return b.getExpr(iv); });
      b.bind(loop.getIvs(), step);
      IRMapping values;
      Value tile = b.copy(*first, values)->getResult(0);
      b.bind(loop.getIvs(), own);
      return tile;
    });
    for (LoadOp load : row) {
      Exprs step =
          llvm::map_to_vector(cast<ForOp>(load->getParentOp()).getIvs(),
                              [&](Value iv) { return b.getExpr(iv); });
      for (Operation *user : llvm::make_early_inc_range(load->getUsers())) {
        cast<UnpackOp>(user).getPagesMutable().set(kept);
        b.setIndex(cast<UnpackOp>(user),
                   flattenIndex(b.getContext(), step, loop.getCounts()));
      }
      load.erase();
    }
  }
}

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
void distribute(ProgramOp program, TileBuilder &b, const Target &target) {
  ParallelOp old = program.getParallel();
  int64_t tiles = countElements(old.getCounts());
  int64_t threads = tiles > target.getCoreCount() &&
                            gathersOnBothProcessors(program, b, target)
                        ? 2
                        : 1;
  int64_t items = llvm::divideCeilSigned(tiles, threads);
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
      TileBuilder b(program);
      if (!program.getFastMath()) {
        SmallVector<ProductOp> products;
        program.walk([&](ProductOp product) { products.push_back(product); });
        ProductGuard guard(b, program);
        for (ProductOp product : products) {
          guard.guard(product);
        }
      }
      bool hasTeams = splitRows(program, target);
      keepRows(program, b, target);
      if (!hasTeams) {
        distribute(program, b, target);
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
