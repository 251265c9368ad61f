#include "compiler/Analysis/Locality.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::tt {
namespace {

/// What is past the end counts as the last.
int64_t linearize(ArrayRef<int64_t> index, ArrayRef<int64_t> shape) {
  int64_t position = 0;
  for (auto [place, size] : llvm::zip_equal(index, shape)) {
    position = position * size + std::clamp<int64_t>(place, 0, size - 1);
  }
  return position;
}

/// The first element of the tile that an op moves, `progress` of the way
/// through the program, and at the first or the `last` step of the loops
/// within.
Shape findElement(tile::Indexed op, const Access &access,
                  ArrayRef<int64_t> grid, double progress, bool last) {
  tile::ParallelOp parallel =
      op->getParentOfType<tile::ProgramOp>().getParallel();
  auto outer =
      delinearize(static_cast<int64_t>(
                      progress * double(countElements(parallel.getCounts()))),
                  computeStrides(parallel.getCounts()));
  Shape values;
  for (auto [iv, count] :
       llvm::zip(OperandRange(op.getIvsMutable()), getDomain(op).dims)) {
    values.push_back(iv.getParentBlock() == parallel.getBody()
                         ? outer[cast<BlockArgument>(iv).getArgNumber()]
                         : last * (count - 1));
  }
  Shape element(delinearize(linearize(op.getMap().compose(values), grid),
                            computeStrides(getTileGrid(access.shape))));
  for (int64_t &place : MutableArrayRef(element).take_back(2)) {
    place *= kTileSide;
  }
  return element;
}

/// How far through `tensor` an element of an access is, if it is there.
std::optional<double> locate(const Access &access, ArrayRef<int64_t> element,
                             Value tensor) {
  auto evaluate = [&](ArrayRef<AffineExpr> exprs) {
    return AffineMap::get(element.size(), 0, exprs, tensor.getContext())
        .compose(element);
  };
  const auto *piece =
      llvm::find_if(access.pieces, [&](const Access::Piece &each) {
        return llvm::all_of(each.guard, [&](Constraint guard) {
          int64_t value = evaluate(guard.expr)[0];
          return guard.isEquality ? value == 0 : value >= 0;
        });
      });
  if (piece == access.pieces.end() || piece->source != tensor) {
    return std::nullopt;
  }
  ArrayRef<int64_t> shape = getShape(tensor);
  return double(linearize(evaluate(piece->index), shape)) /
         double(countElements(shape));
}

bool movesInOrder(tile::Indexed op, const Access &access,
                  ArrayRef<int64_t> grid, Value tensor, const Target &target) {
  if (llvm::none_of(access.pieces, [&](const auto &piece) {
        return piece.source == tensor;
      })) {
    return true;
  }
  if (!access.lookups.empty()) {
    return false;
  }
  for (double progress : {0.13, 0.37, 0.61, 0.89}) {
    for (bool last : {false, true}) {
      std::optional<double> place =
          locate(access, findElement(op, access, grid, progress, last), tensor);
      if (place && std::abs(*place - progress) * double(target.rows) > 1) {
        return false;
      }
    }
  }
  return true;
}

} // namespace

bool isUsedInOrder(OpOperand &operand, const Target &target) {
  auto program = cast<tile::ProgramOp>(operand.getOwner());
  Value input = operand.getOperandNumber() < program.getInputs().size()
                    ? program.getBody()->getArgument(operand.getOperandNumber())
                    : Value();
  auto isInOrder = [&](Operation *op) {
    if (auto load = dyn_cast<tile::LoadOp>(op)) {
      return !input || movesInOrder(load, load.getAccess(), load.getTileGrid(),
                                    input, target);
    }
    auto scatter = dyn_cast<tile::ScatterOp>(op);
    return input || !scatter ||
           movesInOrder(scatter, scatter.getAccess(), tile::getStoredGrid(op),
                        scatter.getView().getDefiningOp()->getOperand(0),
                        target);
  };
  return !program
              .walk([&](Operation *op) {
                return WalkResult(success(isInOrder(op)));
              })
              .wasInterrupted();
}

int64_t chooseRun(RankedTensorType type, const Target &target) {
  Shape grid = getTileGrid(atLeast2D(type.getShape()));
  int64_t rows = countElements(ArrayRef(grid).drop_back());
  int64_t cores = target.getCoreCount();
  if (countElements(grid) <= 2 * cores || rows < target.rows ||
      countElements(grid) >
          cores * target.chip.getL1Size() / getTileBytes(DataType::BFloat16)) {
    return 0;
  }
  // Each core has whole rows of tiles if that leaves few idle, and otherwise
  // each row of cores does.
  int64_t own = llvm::divideCeilSigned(rows, cores);
  return 8 * own * cores <= 9 * rows
             ? own * grid.back()
             : llvm::divideCeilSigned(
                   llvm::divideCeilSigned(rows, target.rows) * grid.back(),
                   target.cols);
}

} // namespace mlir::tt
