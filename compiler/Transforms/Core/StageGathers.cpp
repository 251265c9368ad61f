// The stages need an axis of the result that alone picks the source's position
// along one side of its tiles: the *pivot*. With that side last, all else can
// be gathered by rows. A transpose then puts the result's own last axis in
// place, and a second gather puts the pivot in its own.
#include "compiler/Transforms/Core/StageGathers.h"

#include "compiler/Analysis/CostModel.h"
#include "compiler/Analysis/FixedValues.h"
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Transforms/Core/Reshaping.h"

namespace mlir::tt {
namespace {

using Index = SmallVector<AffineExpr>;

class Stager {
public:
  Stager(core::RemapOp op, const Target &target)
      : op(op), target(target), access(Access::ofRemap(op)),
        dims(getDims(op.getContext(), access.shape.size())) {}

  /// `side` counts the source's axes from its last. What is built and not used
  /// is left behind.
  bool run(unsigned pivot, unsigned side) {
    Access rows = access;
    Access::Piece &piece = rows.pieces[0];
    AffineExpr position = piece.index.end()[-1 - static_cast<int>(side)];
    auto usesPivot = [&](AffineExpr e) { return e.isFunctionOfDim(pivot); };
    auto isMixed = [&](AffineExpr expr) {
      return usesPivot(expr) &&
             llvm::any_of(llvm::seq(dims.size()), [&](unsigned dim) {
               return dim != pivot && expr.isFunctionOfDim(dim);
             });
    };
    if (!usesPivot(position) || isMixed(position) ||
        llvm::count_if(piece.index, usesPivot) != 1 ||
        llvm::any_of(piece.guard,
                     [&](Constraint each) { return isMixed(each.expr); })) {
      return false;
    }
    cost = 0;
    if (side == 1) {
      piece.source = transpose(piece.source);
      std::swap(piece.index.end()[-1], piece.index.end()[-2]);
    }
    // The first gather takes all of that side, and the second what is wanted.
    Access last = access;
    llvm::erase_if(piece.guard,
                   [&](auto each) { return usesPivot(each.expr); });
    llvm::erase_if(last.pieces[0].guard,
                   [&](auto each) { return !usesPivot(each.expr); });
    piece.index.back() = dims[pivot];
    rows.shape[pivot] = getShape(piece.source).back();
    Shape shape = rows.shape;
    std::rotate(&shape[pivot], &shape[pivot] + 1, shape.end());
    Index moved = dims;
    std::rotate(&moved[pivot], moved.end() - 1, moved.end());

    Index &index = last.pieces[0].index = dims;
    index.erase(&index[pivot]);
    index.insert(index.end() - 1, position);
    last.pieces[0].source = transpose(emit(rows.at(shape, moved)));
    last.simplify();
    Value result = emit(last);
    if (2 * cost > estimateMove(access, target)) {
      return false;
    }
    op.replaceAllUsesWith(result);
    return true;
  }

private:
  Value emit(const Access &stage) {
    cost += estimateMove(stage, target);
    OpBuilder builder(op);
    return inherit(stage.createRemap(builder, op.getLoc(),
                                     op.getType().clone(stage.shape)),
                   op);
  }

  Value transpose(Value tensor) {
    Shape shape(getShape(tensor));
    Index index = getDims(op.getContext(), shape.size());
    std::swap(shape.end()[-1], shape.end()[-2]);
    std::swap(index.end()[-1], index.end()[-2]);
    return emit(Access::of(tensor, shape, index));
  }

  core::RemapOp op;
  const Target &target;
  Access access;
  Index dims;
  double cost = 0;
};

bool isCopiedByElements(core::RemapOp op, const Target &target) {
  Access access = Access::ofRemap(op);
  Value source = access.pieces[0].source;
  if (!source || getRank(source) < 2 || access.shape.size() < 3 ||
      isOnDevice(source.getType()) || !access.lookups.empty() ||
      access.pieces.size() > 2 ||
      (access.pieces.size() == 2 && access.pieces[1].source)) {
    return false;
  }
  return TileRead::plan(access, target, findExtent(access)).needsCache();
}

} // namespace

bool stageGathers(func::FuncOp program, const Target &target) {
  DenseSet<Value> fixed = findFixedValues(program);
  bool changed = false;
  for (Operation *each : getOpsInOrder(program)) {
    auto op = dyn_cast<core::RemapOp>(each);
    if (!op || fixed.contains(op) || !isCopiedByElements(op, target)) {
      continue;
    }
    Stager stager(op, target);
    changed |= llvm::any_of(llvm::seq(getRank(op) - 1), [&](unsigned pivot) {
      return stager.run(pivot, 0) || stager.run(pivot, 1);
    });
  }
  eraseUnusedOps(program);
  return changed;
}

} // namespace mlir::tt
