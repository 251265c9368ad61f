#include "compiler/Transforms/Tile/SplitRows.h"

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
bool isDroppedPastEnd(Operation &op, Loop loop, TileBuilder &b) {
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

class Splitter {
public:
  Splitter(TileBuilder &b, int64_t steps, Team team, AffineExpr member,
           IRMapping &values)
      : b(b), steps(steps), member(member), values(values),
        share(llvm::divideCeilSigned(steps, team.countCores())),
        overhangs(share * team.countCores() > steps) {}

  void copy(Operation &op) {
    if (auto loop = dyn_cast<ForOp>(op)) {
      return copyLoop(loop);
    }
    if (auto block = dyn_cast<CollectOp>(op)) {
      return copyCollect(block);
    }
    Operation *copied = b.copy(op, values);
    if (isa<StoreOp, ScatterOp>(op)) {
      b.leaveToFirst(cast<Indexed>(copied), member);
    }
  }

private:
  void copyCollect(CollectOp block) {
    b.setLoc(block.getLoc());
    Value own = b.collect(share, [&](const Exprs &at) {
      b.bind(block.getIvs(),
             splitIndex(member * share + at[0], block.getCounts()));
      for (Operation &op : block.getBody()->without_terminator()) {
        b.copy(op, values);
      }
      return values.lookup(block.getPiece()->getResult(0));
    });
    values.map(block.getResult(), b.countPeers(Line::Rows) > 1
                                      ? b.gather(own, Line::Rows).getResult()
                                      : own);
  }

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
  IRMapping &values;
  int64_t share;
  bool overhangs;
};

} // namespace

std::optional<int64_t> countSharedSteps(OpRange ops, TileBuilder &b) {
  SmallVector<int64_t> counts;
  for (Operation &op : ops) {
    auto loop = dyn_cast<Loop>(op);
    if (!loop) {
      if (op.getNumRegions() != 0 || isa<ProductOp>(op)) {
        return std::nullopt;
      }
      continue;
    }
    auto isShareable = [&](Operation &inner) {
      return isa<StoreOp, ScatterOp>(inner)
                 ? isDroppedPastEnd(inner, loop, b)
                 : inner.getNumRegions() == 0 &&
                       !isa<LimitOp, ProductOp, ExactProductOp>(inner);
    };
    auto block = dyn_cast<CollectOp>(op);
    bool canCombine =
        block
            ? isa<PackOp>(block.getPiece()) && !block.getOnto() &&
                  block.getType().getCount() == countElements(block.getCounts())
            : op.getNumResults() == 0 || findCombiner(cast<ForOp>(op));
    if (!canCombine || !llvm::all_of(op.getRegion(0).front(), isShareable)) {
      return std::nullopt;
    }
    counts.push_back(countElements(loop.getCounts()));
  }
  return !counts.empty() && llvm::all_equal(counts) ? std::optional(counts[0])
                                                    : std::nullopt;
}

void shareSteps(OpRange ops, TileBuilder &b, Team team, AffineExpr member,
                IRMapping &values) {
  auto loop = cast<Loop>(*llvm::find_if(ops, llvm::IsaPred<Loop>));
  Splitter splitter(b, countElements(loop.getCounts()), team, member, values);
  for (Operation &op : ops) {
    splitter.copy(op);
  }
}

bool splitRows(ProgramOp program, const Target &target) {
  TileBuilder b(program);
  ParallelOp old = program.getParallel();
  int64_t rows = countElements(old.getCounts());
  OpRange ops = old.getBody()->without_terminator();
  std::optional<int64_t> steps = llvm::any_of(ops, llvm::IsaPred<CollectOp>)
                                     ? std::nullopt
                                     : countSharedSteps(ops, b);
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
               IRMapping values;
               shareSteps(ops, b, team, at[1] * team.cols + at[2], values);
             });
  old.erase();
  return true;
}

} // namespace mlir::tt::tile
