// The SFPU takes a tile four rows at a time, so a matrix of one row costs it an
// eighth of a full one. This works backwards from the stores, to find the rows
// of each value that anything depends on.
#include "compiler/Dialect/Tile/TileOps.h"
#include "compiler/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tt {

#define GEN_PASS_DEF_TRIMROWS
#include "compiler/Passes.h.inc"

namespace {

using namespace tile;

class RowFinder {
public:
  explicit RowFinder(ProgramOp program) : program(program) {
    program.walk([&](Operation *op) {
      if (isa<StoreOp, ScatterOp>(op)) {
        need(op->getOperand(0), countStoredRows(op));
      }
    });
    while (!pending.empty()) {
      passOn(pending.pop_back_val());
    }
  }

  int64_t getRows(Value value) const { return rows.lookup(value); }

private:
  int64_t countStoredRows(Operation *op) {
    auto scatter = dyn_cast<ScatterOp>(op);
    if (!scatter && !hasTiledLayout(program.getType())) {
      return kTileSide;
    }
    Shape shape = atLeast2D(getShape(scatter ? scatter.getView() : program));
    return std::min(shape.end()[-2], kTileSide);
  }

  void need(Value value, int64_t count) {
    if (isa<DstType, PagesType>(value.getType()) && rows[value] < count) {
      rows[value] = count;
      pending.push_back(value);
    }
  }

  /// The rows of an operand that go into the first `count` of the result.
  static int64_t countRead(OpOperand &use, int64_t count) {
    return TypeSwitch<Operation *, int64_t>(use.getOwner())
        .Case([&](BroadcastOp op) {
          return op.getLines() == Line::Rows ? 1 : count;
        })
        .Case([&](ReduceOp op) {
          return op.getLines() == Line::Rows ? kTileSide : count;
        })
        .Case([&](FlagOp op) {
          return op.getLines() == Line::Columns ? kTileSide : count;
        })
        .Case(
            [&](UnpackOp op) { return op.getTransposed() ? kTileSide : count; })
        .Case<ProductOp, ExactProductOp>([&](auto op) {
          return &use == &op.getRhsMutable() ? kTileSide : count;
        })
        .Default(count);
  }

  void passOn(Value value) {
    int64_t count = rows[value];
    auto carried = dyn_cast<BlockArgument>(value);
    Operation *op =
        carried ? carried.getOwner()->getParentOp() : value.getDefiningOp();
    if (auto loop = dyn_cast<ForOp>(op)) {
      size_t position = carried
                            ? carried.getArgNumber() - loop.getCounts().size()
                            : cast<OpResult>(value).getResultNumber();
      need(loop.getInits()[position], count);
      need(loop.getBody()->getTerminator()->getOperand(position), count);
      return;
    }
    if (auto block = dyn_cast<CollectOp>(op)) {
      need(block.getPiece()->getResult(0), count);
    }
    for (OpOperand &use : op->getOpOperands()) {
      need(use.get(), countRead(use, count));
    }
  }

  ProgramOp program;
  DenseMap<Value, int64_t> rows;
  SmallVector<Value> pending;
};

LogicalResult trimRows(ProgramOp program, const Target &) {
  constexpr int64_t kGroup = 4;
  RowFinder finder(program);
  program.walk([&](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case<ApplyOp, BandOp, BroadcastOp, CopyOp, EncodeOp, ExpBelowOp,
              FillOp, FinishOp, FlagOp, GatherOp, MaskOp, ReduceOp>(
            [&](auto known) {
              int64_t rows = llvm::alignTo(finder.getRows(known), kGroup);
              if (rows > 0 && rows < kTileSide) {
                known.setRows(rows);
              }
            });
  });
  return success();
}

struct TrimRows final : impl::TrimRowsBase<TrimRows> {
  void runOnOperation() override {
    if (failed(forEachTileProgram(getOperation(), trimRows))) {
      signalPassFailure();
    }
  }
};

} // namespace
} // namespace mlir::tt
