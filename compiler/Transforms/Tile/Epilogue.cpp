#include "compiler/Transforms/Tile/Epilogue.h"

#include "compiler/Analysis/CostModel.h"
#include "compiler/Transforms/Tile/ReadAhead.h"

namespace mlir::tt::tile {

/// Each takes a circular buffer more.
constexpr size_t kMostRows = 2;

/// Whether a load gives the same for each row of the product's tiles.
static bool isSameAllDown(LoadOp load, ParallelOp parallel, TileBuilder &b) {
  Access access = load.getAccess();
  auto rank = static_cast<unsigned>(access.shape.size());
  // In another grid, any axis of the source may run down the product.
  unsigned first = load.getGrid() ? 0 : rank - 2;
  return b.isIndexedBy(load, parallel) &&
         countTiles(access.shape.back()) == parallel.getCounts().back() &&
         llvm::none_of(llvm::seq(first, rank - 1),
                       [&](unsigned dim) { return access.dependsOn(dim); });
}

Epilogue::Epilogue(TileBuilder &b, const Matmul &matmul, Mover moveTo)
    : b(b), ops(matmul.getEpilogue()), moveTo(std::move(moveTo)) {
  auto parallel = cast<ParallelOp>(matmul.loop->getParentOp());
  bool isOneRow = parallel.getCounts().end()[-2] == 1;
  for (Operation *op : ops) {
    if (auto load = dyn_cast<LoadOp>(op);
        load && rows.size() < kMostRows && isOnlyUnpacked(load) &&
        (isOneRow ||
         (findRowBroadcast(load) && isSameAllDown(load, parallel, b)))) {
      rows[load] = nullptr;
    }
  }
  auto program = cast<ProgramOp>(parallel->getParentOp());
  height = atLeast2D(program.getType().getShape()).end()[-2];
}

double Epilogue::estimateCycles() const { return estimateMath(ops, height); }

int64_t Epilogue::countColumnBytes() const {
  return 2 * static_cast<int64_t>(rows.size()) *
         getTileBytes(DataType::Float32);
}

void Epilogue::prepare(int64_t blockRows, int64_t columns) {
  for (auto &[load, pages] : rows) {
    pages = collectLoads(b, load, columns, [&](const Exprs &at) {
      moveTo(b.constant(0), at[0]);
    });
    cast<LoadOp>(pages.getDefiningOp<CollectOp>().getPiece())
        .setThread(Thread::Writer);
  }
  areBroadcast = blockRows > 1;
  for (Value &pages : llvm::make_second_range(rows)) {
    pages = areBroadcast ? broadcastRows(b, pages) : pages;
  }
}

Indexed Epilogue::write(AffineExpr row, AffineExpr column,
                        ArrayRef<int64_t> size,
                        function_ref<void(AffineExpr, IRMapping &)> mapSums) {
  auto moveWithin = [&](const Exprs &at) {
    moveTo(row + at[0], column + at[1]);
  };
  llvm::MapVector<LoadOp, Value> blocks;
  for (Operation *op : ops) {
    if (auto load = dyn_cast<LoadOp>(op);
        load && !rows.contains(load) && isOnlyUnpacked(load)) {
      blocks[load] = collectLoads(b, load, size, moveWithin);
    }
  }
  Indexed store;
  b.loop(size, [&](const Exprs &at) {
    moveWithin(at);
    AffineExpr tile = at[0] * size[1] + at[1];
    IRMapping values;
    auto take = [&](LoadOp load, Value pages, AffineExpr position) {
      values.map(load.getResult(), pages);
      for (Operation *user : load->getUsers()) {
        b.setIndex(cast<UnpackOp>(b.clone(*user, values)), position);
      }
    };
    mapSums(tile, values);
    for (auto [load, pages] : blocks) {
      take(load, pages, tile);
    }
    for (auto [load, pages] : rows) {
      take(load, pages, column + at[1]);
      if (BroadcastOp broadcast = findRowBroadcast(load); areBroadcast) {
        values.map(broadcast.getResult(), values.lookup(broadcast.getInput()));
      }
    }
    for (Operation *op : ops) {
      if (isa<StoreOp, ScatterOp>(op)) {
        store = cast<Indexed>(b.copy(*op, values));
      } else if (op->getNumResults() == 0 ||
                 !values.contains(op->getResult(0))) {
        b.copy(*op, values);
      }
    }
  });
  return store;
}

} // namespace mlir::tt::tile
