#include "compiler/Transforms/Tile/Mistakes.h"

#include "compiler/Analysis/TileRead.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tt {
namespace {

using namespace tile;

int64_t getLastIndex(Indexed op, size_t axis) {
  return getDomain(op).getRange(op.getMap().getResult(axis)).max;
}

LogicalResult checkBounds(Indexed op, ArrayRef<int64_t> grid) {
  for (auto [axis, count] : llvm::enumerate(grid)) {
    if (int64_t last = getLastIndex(op, axis); last >= count) {
      return op.emitOpError("may reach index ")
             << last << " along axis " << axis << ", which has " << count
             << "; the last two axes count tiles, not elements";
    }
  }
  return success();
}

LogicalResult checkStore(Indexed store, ParallelOp parallel) {
  for (auto [iv, count] : llvm::zip(parallel.getIvs(), parallel.getCounts())) {
    if (count > 1 && !llvm::is_contained(store->getOperands(), iv)) {
      return store.emitOpError("has an index that leaves out variable ")
             << iv.getArgNumber()
             << " of tile.parallel, so several cores would write one tile";
    }
  }
  return checkBounds(store, getStoredGrid(store));
}

/// The padding of `lines` would be summed with the rest.
LogicalResult checkFactor(Value pages, Line lines) {
  auto block = pages.getDefiningOp<CollectOp>();
  auto load = dyn_cast_if_present<LoadOp>(block ? block.getPiece()
                                                : pages.getDefiningOp());
  if (!load || load.getGrid() || load.getZero() == lines) {
    return success();
  }
  ArrayRef<int64_t> shape = getShape(load.getSource());
  size_t axis = shape.size() - (lines == Line::Rows ? 2 : 1);
  if ((getLastIndex(load, axis) + 1) * kTileSide <= shape[axis]) {
    return success();
  }
  return load.emitOpError("gives a product padding to sum; add `zero ")
         << stringifyEnum(lines) << "`";
}

} // namespace

LogicalResult refuseMistakes(ProgramOp program, const Target &target) {
  auto check = [&](Operation *op) -> WalkResult {
    return TypeSwitch<Operation *, LogicalResult>(op)
        .Case([](LoadOp load) { return checkBounds(load, load.getTileGrid()); })
        .Case([&](StoreOp store) {
          return checkStore(store, program.getParallel());
        })
        .Case([&](ScatterOp scatter) -> LogicalResult {
          if (planWrite(scatter, target).needsCache()) {
            return scatter.emitOpError(
                "has runs that are too short or not aligned for the NoC");
          }
          return checkStore(scatter, program.getParallel());
        })
        .Case([](ProductOp product) {
          Line depth = product.getTransposed() ? Line::Columns : Line::Rows;
          return failure(failed(checkFactor(product.getLhs(), Line::Columns)) ||
                         failed(checkFactor(product.getRhs(), depth)));
        })
        .Default(success());
  };
  return failure(program.walk(check).wasInterrupted());
}

} // namespace mlir::tt
