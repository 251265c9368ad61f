#include "compiler/Transforms/Tile/ReadAhead.h"

#include "compiler/Analysis/TileRead.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::tt::tile {
namespace {

/// Past this, the math would wait too long for its first tile.
constexpr int64_t kShortRow = 16;

Loop getLoop(LoadOp load) { return cast<Loop>(load->getParentOp()); }

/// Whether two loads, each directly in a loop, read the same tiles in order.
bool readSameRow(LoadOp a, LoadOp b) {
  auto isSame = [&](Value x, Value y) {
    return x == y || (llvm::is_contained(getLoop(a).getIvs(), x) &&
                      llvm::is_contained(getLoop(b).getIvs(), y) &&
                      cast<BlockArgument>(x).getArgNumber() ==
                          cast<BlockArgument>(y).getArgNumber());
  };
  return a.getSource() == b.getSource() &&
         a.getProperties() == b.getProperties() &&
         getLoop(a).getCounts() == getLoop(b).getCounts() &&
         llvm::equal(a.getIvs(), b.getIvs(), isSame);
}

/// The loads that read each row.
SmallVector<SmallVector<LoadOp>> findRows(ParallelOp parallel) {
  SmallVector<SmallVector<LoadOp>> rows;
  for (auto loop : parallel.getOps<Loop>()) {
    for (auto load : loop->getRegion(0).getOps<LoadOp>()) {
      if (isOnlyUnpacked(load)) {
        auto *row = llvm::find_if(rows, [&](ArrayRef<LoadOp> known) {
          return readSameRow(known[0], load);
        });
        (row == rows.end() ? rows.emplace_back() : *row).push_back(load);
      }
    }
  }
  return rows;
}

class RowReader {
public:
  RowReader(ProgramOp program, const Target &target, int64_t spare)
      : b(program), parallel(program.getParallel()), target(target),
        spare(spare) {}

  void read(ArrayRef<LoadOp> row) {
    LoadOp first = row[0];
    int64_t tiles = countElements(getLoop(first).getCounts());
    int64_t bytes =
        tiles * getTileBytes(getLaneType(first.getSource()) == LaneType::BF16
                                 ? DataType::BFloat16
                                 : DataType::Float32);
    if (row.size() == 1 && isSameForAllRows(first) &&
        take(bytes + tiles * getTileBytes(DataType::Float32))) {
      BroadcastOp broadcast = findRowBroadcast(first);
      Operation *unpack = broadcast.getInput().getDefiningOp();
      Value kept = broadcastRows(b, collect(first, parallel));
      b.setInsertionPoint(broadcast);
      broadcast.replaceAllUsesWith(
          b.unpack(kept, getStep(first), broadcast.getType().getLane())
              .getResult());
      broadcast.erase();
      unpack->erase();
      return first.erase();
    }
    if ((row.size() == 1 && (tiles == 1 || tiles > kShortRow)) ||
        !take(bytes)) {
      return;
    }
    Value kept = collect(first, getLoop(first));
    for (LoadOp load : row) {
      for (Operation *user : llvm::make_early_inc_range(load->getUsers())) {
        cast<UnpackOp>(user).getPagesMutable().set(kept);
        b.setIndex(cast<UnpackOp>(user), getStep(load));
      }
      load.erase();
    }
  }

private:
  /// It takes as much again if it can, for the next row to arrive in.
  bool take(int64_t bytes) {
    bool fits = bytes <= spare;
    spare -= fits ? std::min(2 * bytes, spare) : 0;
    return fits;
  }

  bool isSameForAllRows(LoadOp load) const {
    return findRowBroadcast(load) && !parallel.getCores() &&
           countElements(parallel.getCounts()) > 2 * target.getCoreCount() &&
           llvm::all_of(load.getIvs(), [&](Value iv) {
             return llvm::is_contained(getLoop(load).getIvs(), iv);
           });
  }

  Exprs getVariables(Loop loop) {
    return llvm::map_to_vector(loop.getIvs(),
                               [&](Value iv) { return b.getExpr(iv); });
  }

  AffineExpr getStep(LoadOp load) {
    return flattenIndex(b.getContext(), getVariables(getLoop(load)),
                        getLoop(load).getCounts());
  }

  Value collect(LoadOp load, Operation *before) {
    Loop loop = getLoop(load);
    Exprs own = getVariables(loop);
    b.setInsertionPoint(before);
    b.setLoc(load.getLoc());
    Value tiles =
        collectLoads(b, load, loop.getCounts(),
                     [&](const Exprs &step) { b.bind(loop.getIvs(), step); });
    b.bind(loop.getIvs(), own);
    return tiles;
  }

  TileBuilder b;
  mutable ParallelOp parallel;
  const Target &target;
  int64_t spare;
};

} // namespace

Value collectLoads(TileBuilder &b, LoadOp load, ArrayRef<int64_t> counts,
                   function_ref<void(const Exprs &)> moveTo) {
  return b.collect(counts, [&](const Exprs &step) {
    moveTo(step);
    IRMapping values;
    return b.copy(*load, values)->getResult(0);
  });
}

BroadcastOp findRowBroadcast(LoadOp load) {
  auto unpack =
      load->hasOneUse() ? dyn_cast<UnpackOp>(*load->user_begin()) : nullptr;
  auto broadcast = unpack && unpack->hasOneUse() && !unpack.getTransposed()
                       ? dyn_cast<BroadcastOp>(*unpack->user_begin())
                       : nullptr;
  return broadcast && broadcast.getLines() == Line::Rows ? broadcast : nullptr;
}

Value broadcastRows(TileBuilder &b, Value pages) {
  return b.collect(getPagesType(pages).getCount(), [&](const Exprs &at) {
    return b.pack(BroadcastOp::create(b, b.unpack(pages, at[0]), Line::Rows,
                                      IntegerAttr()));
  });
}

int64_t estimateSpareBytes(ProgramOp program, const Target &target) {
  int64_t spare = program.getL1Bytes(target);
  program.walk([&](Operation *op) {
    if (isa<LoadOp, StoreOp, ScatterOp, ForOp, GatherOp>(op)) {
      spare -= 4 * getTileBytes(DataType::Float32);
    }
    if (isa<GatherOp, CollectOp>(op)) {
      spare -= getPagesType(op->getResult(0)).getCount() *
               getTileBytes(DataType::Float32);
    } else if (auto load = dyn_cast<LoadOp>(op);
               load && load.getSource().getDefiningOp()) {
      spare -= planRead(load, target).getCacheBytes();
    }
  });
  return spare;
}

void readRowsAhead(ProgramOp program, const Target &target, int64_t spare) {
  RowReader reader(program, target, spare);
  SmallVector<SmallVector<LoadOp>> rows = findRows(program.getParallel());
  // Those that are read more than once gain most from the room.
  for (bool isShared : {true, false}) {
    for (ArrayRef<LoadOp> row : rows) {
      if ((row.size() > 1) == isShared) {
        reader.read(row);
      }
    }
  }
}

} // namespace mlir::tt::tile
