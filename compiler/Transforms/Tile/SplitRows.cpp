#include "compiler/Transforms/Tile/SplitRows.h"

#include "compiler/Analysis/Team.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::tt::tile {
namespace {

/// The op by which a loop combines its steps, if that is all that it carries.
ApplyOp findCombiner(ForOp loop) {
  if (loop.getNumResults() != 1 || !isDst(loop.getResult(0)) ||
      !loop.getCarried()[0].hasOneUse()) {
    return nullptr;
  }
  auto start = loop.getInits()[0].getDefiningOp<FillOp>();
  auto op =
      loop.getBody()->getTerminator()->getOperand(0).getDefiningOp<ApplyOp>();
  return start && op && core::isCombiner(op.getFn()) && op->hasOneUse() &&
                 op.getInputs()[0] == loop.getCarried()[0] &&
                 op.getType().getCount() == 1 &&
                 start.getValue() ==
                     core::getIdentity(op.getFn(), start.getValue().getType())
             ? op
             : nullptr;
}

/// Whether a store in a loop is past the end whenever the step is.
bool isDroppedPastEnd(Operation &op, ForOp loop, TileBuilder &b) {
  Shape grid = getStoredGrid(&op);
  Exprs index = b.getIndex(cast<Indexed>(op));
  auto *outermost =
      llvm::find_if(loop.getCounts(), [](int64_t count) { return count > 1; });
  if (outermost == loop.getCounts().end()) {
    return false;
  }
  auto *axis = llvm::find(
      index, b.getExpr(loop.getIvs()[outermost - loop.getCounts().begin()]));
  return axis != index.end() && grid[axis - index.begin()] == *outermost;
}

/// The steps of a row, if its loops all have as many and can be shared.
std::optional<int64_t> countSteps(ParallelOp parallel, TileBuilder &b) {
  SmallVector<int64_t> counts;
  for (Operation &op : *parallel.getBody()) {
    auto loop = dyn_cast<ForOp>(op);
    auto isShareable = [&](Operation &inner) {
      return isa<StoreOp, ScatterOp>(inner)
                 ? isDroppedPastEnd(inner, loop, b)
                 : inner.getNumRegions() == 0 &&
                       !isa<LimitOp, ProductOp, ExactProductOp>(inner);
    };
    if (!loop) {
      if (op.getNumRegions() != 0 || isa<ProductOp>(op)) {
        return std::nullopt;
      }
    } else if ((loop.getNumResults() == 0 || findCombiner(loop)) &&
               llvm::all_of(*loop.getBody(), isShareable)) {
      counts.push_back(countElements(loop.getCounts()));
    } else {
      return std::nullopt;
    }
  }
  return !counts.empty() && llvm::all_equal(counts) ? std::optional(counts[0])
                                                    : std::nullopt;
}

class Splitter {
public:
  Splitter(TileBuilder &b, int64_t steps, Team team, AffineExpr member)
      : b(b), steps(steps), member(member),
        share(llvm::divideCeilSigned(steps, team.countCores())),
        overhangs(share * team.countCores() > steps) {}

  void copy(Operation &op) {
    if (auto loop = dyn_cast<ForOp>(op)) {
      return copyLoop(loop);
    }
    Operation *copied = b.copy(op, values);
    if (isa<StoreOp, ScatterOp>(op)) {
      b.leaveToFirst(cast<Indexed>(copied), member);
    }
  }

private:
  void copyLoop(ForOp loop) {
    b.setLoc(loop.getLoc());
    ApplyOp combiner = findCombiner(loop);
    auto inits = llvm::map_to_vector(
        loop.getInits(), [&](Value init) { return values.lookup(init); });
    ValueRange results =
        b.loop(share, inits, [&](const Exprs &at, ValueRange carried) {
          AffineExpr step = member * share + at[0];
          b.bind(loop.getIvs(), splitIndex(step, loop.getCounts()));
          values.map(loop.getCarried(), carried);
          for (Operation &op : loop.getBody()->without_terminator()) {
            Operation *copied = b.copy(op, values);
            if (&op == combiner && overhangs) {
              OpBuilder::InsertionGuard guard(b);
              b.setInsertionPoint(copied);
              copied->setOperand(
                  1, b.mask(copied->getOperand(1), {b.constant(0), step},
                            {kTileSide, steps * kTileSide},
                            inits[0].getDefiningOp<FillOp>().getValue()));
            }
          }
          return combiner ? SmallVector<Value>{values.lookup(combiner)}
                          : SmallVector<Value>();
        });
    if (combiner) {
      Value total = b.combineInTeam(b.pack(results[0]), combiner.getFn(),
                                    combiner.getPlain());
      values.map(loop.getResult(0), b.unpack(total, b.constant(0)).getResult());
    }
  }

  TileBuilder &b;
  int64_t steps;
  AffineExpr member;
  int64_t share;
  bool overhangs;
  IRMapping values;
};

} // namespace

bool splitRows(ProgramOp program, const Target &target) {
  TileBuilder b(program);
  ParallelOp old = program.getParallel();
  int64_t rows = countElements(old.getCounts());
  std::optional<int64_t> steps = countSteps(old, b);
  int64_t height = 1;
  old.walk([&](LoadOp load) {
    height = std::max(height, atLeast2D(getShape(load.getSource())).end()[-2]);
  });
  Team team = steps ? Team::forRows(rows, *steps, height, target) : Team();
  if (team.countCores() == 1) {
    return false;
  }
  b.setInsertionPointAfter(old);
  b.parallel({rows, team.rows, team.cols}, team.getCores(rows, target),
             [&](const Exprs &at) {
               b.bind(old.getIvs(), splitIndex(at[0], old.getCounts()));
               Splitter splitter(b, *steps, team, at[1] * team.cols + at[2]);
               for (Operation &op : old.getBody()->without_terminator()) {
                 splitter.copy(op);
               }
             });
  old.erase();
  return true;
}

} // namespace mlir::tt::tile
