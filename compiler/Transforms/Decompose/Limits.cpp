#include "compiler/Dialect/TTIR/CompositeOps.h"
#include "compiler/Transforms/Decompose/Rules.h"

namespace mlir::tt::ttir {

/// The length of the longest table of positions that the op's rule builds.
static int64_t countTableEntries(Operation *op) {
  auto countPixels = [](Value image) {
    return countElements(getShape(image).slice(1, 2));
  };
  auto findLongest = [](ArrayRef<int64_t> lengths) {
    return lengths.empty() ? 0 : *llvm::max_element(lengths);
  };
  return TypeSwitch<Operation *, int64_t>(op)
      .Case([&](ArgMaxOp argmax) {
        return findLongest(
            pick(getShape(argmax.getInput()), getReducedAxes(op)));
      })
      .Case([&](WindowScatterOp scatter) {
        return findLongest(getShape(scatter.getUpdate()));
      })
      .Case([&](MaxPool2dWithIndicesOp pool) {
        return countPixels(pool.getInput());
      })
      .Case([&](AvgPool2dOp pool) { return countPixels(pool); })
      .Case([&](Upsample2dOp upsample) {
        return upsample.getMode() == "bilinear"
                   ? findLongest(getShape(upsample).slice(1, 2))
                   : 0;
      })
      .Default(int64_t{0});
}

/// Checks that a result's type holds each position below `count`.
static LogicalResult checkPositions(Value result, int64_t count) {
  Type type = getElementType(result);
  auto real = dyn_cast<FloatType>(type);
  unsigned bits =
      real ? real.getFPMantissaWidth()
           : type.getIntOrFloatBitWidth() - (isUnsigned(type) ? 0 : 1);
  if (llvm::Log2_64_Ceil(count) <= bits) {
    return success();
  }
  return result.getDefiningOp()->emitOpError("gives positions up to ")
         << count - 1 << ", which " << type << " cannot hold";
}

/// Whether the op would pick an element from among none.
static bool picksFromNothing(Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
             .Case<ArgMaxOp, GatherOp, MaxOp, MaxPool2dOp,
                   MaxPool2dWithIndicesOp, MinOp, WindowGatherOp>(
                 [](auto picker) { return isEmpty(picker.getInput()); })
             .Case([](EmbeddingOp table) { return isEmpty(table.getWeight()); })
             .Default(false) &&
         !isEmpty(op->getResult(0));
}

LogicalResult checkLimits(Operation *op) {
  if (picksFromNothing(op)) {
    return op->emitOpError("cannot pick an element of an empty tensor");
  }
  if (int64_t entries = countTableEntries(op); entries > kMaxTableEntries) {
    return op->emitOpError("needs a table of ")
           << entries << " positions, past the limit of " << kMaxTableEntries;
  }
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](ArgMaxOp argmax) {
        return checkPositions(argmax,
                              countElements(pick(getShape(argmax.getInput()),
                                                 getReducedAxes(op))));
      })
      .Case<SortOp, TopKOp>([](auto ranking) {
        ArrayRef<int64_t> shape = getShape(ranking.getInput());
        return ranking.getIndices().use_empty()
                   ? success()
                   : checkPositions(
                         ranking.getIndices(),
                         shape[wrapAxis(ranking.getDim(), shape.size())]);
      })
      .Default([](Operation *) { return success(); });
}

} // namespace mlir::tt::ttir
