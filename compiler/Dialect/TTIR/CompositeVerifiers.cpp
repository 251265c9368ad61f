#include "compiler/Dialect/TTIR/CompositeOps.h"
#include "compiler/Dialect/TTIR/Windows.h"

namespace mlir::tt::ttir {

static LogicalResult checkSameShape(Operation *op) {
  return checkResult(op, Shape(getShape(op->getOperand(0))));
}

/// For an op that works along one axis and keeps the shape.
static LogicalResult checkAlongAxis(Operation *op, int64_t axis) {
  if (failed(checkAxis(op, axis, getRank(op->getOperand(0))))) {
    return failure();
  }
  return checkSameShape(op);
}

/// Checks that `inner` has the rank of `outer` and is nowhere longer, except
/// perhaps along `freeAxis`.
static LogicalResult checkFits(Operation *op, ArrayRef<int64_t> inner,
                               ArrayRef<int64_t> outer, int64_t freeAxis = -1) {
  if (inner.size() == outer.size() &&
      llvm::all_of(getOtherAxes(inner.size(), freeAxis),
                   [&](int64_t axis) { return inner[axis] <= outer[axis]; })) {
    return success();
  }
  return op->emitOpError("cannot fit ")
         << formatShape(inner) << " within " << formatShape(outer);
}

//===----------------------------------------------------------------------===//
// Movement
//===----------------------------------------------------------------------===//

LogicalResult ArangeOp::verify() {
  FailureOr<int64_t> axis =
      checkAxis(*this, getArangeDimension(), getType().getRank());
  if (failed(axis)) {
    return failure();
  }
  if (getStep() == 0) {
    return emitOpError("cannot have a step of 0");
  }
  Shape shape(getType().getShape());
  int64_t count = std::max<int64_t>(
      0, llvm::divideCeilSigned(getEnd() - getStart(), getStep()));
  if (count > kMaxTableEntries) {
    return emitOpError("counts past the limit of ")
           << kMaxTableEntries << " values";
  }
  shape[*axis] = count == 1 ? shape[*axis] : count;
  return checkResult(*this, shape);
}

LogicalResult GetDimensionSizeOp::verify() {
  return checkAxis(*this, getDimension(), getRank(getInput()));
}

LogicalResult ConcatOp::verify() {
  if (getInputs().empty()) {
    return emitOpError("needs an input");
  }
  Shape shape(getShape(getInputs().front()));
  FailureOr<int64_t> axis = checkAxis(*this, getDim(), shape.size());
  if (failed(axis)) {
    return failure();
  }
  int64_t total = 0;
  for (Value input : getInputs()) {
    if (failed(checkRank(*this, input, "input", shape.size()))) {
      return failure();
    }
    total += shape[*axis] = getShape(input)[*axis];
    if (failed(checkShape(*this, input, "input", shape))) {
      return failure();
    }
  }
  shape[*axis] = total;
  return checkResult(*this, shape);
}

LogicalResult PadOp::verify() {
  Shape shape(getShape(getInput()));
  Shape widths = getPadding();
  if (failed(checkList(*this, "padding", widths, 2 * shape.size()))) {
    return failure();
  }
  for (auto [axis, length] : llvm::enumerate(shape)) {
    length += widths[2 * axis] + widths[2 * axis + 1];
  }
  return checkResult(*this, shape);
}

LogicalResult SplitHeadsOp::verify() {
  int64_t heads = getNumHeads();
  int64_t keyHeads = getNumKvHeads().value_or(heads);
  if (failed(checkList(*this, "num_heads", {heads, keyHeads}, 2, 1))) {
    return failure();
  }
  ArrayRef<int64_t> in = getShape(getInput());
  int64_t width = 0;
  for (Value part : getOperands()) {
    if (failed(checkRank(*this, part, "input", 3)) ||
        failed(checkShape(*this, part, "input",
                          {in[0], in[1], getShape(part)[2]}))) {
      return failure();
    }
    width += getShape(part)[2];
  }
  int64_t total = heads + 2 * keyHeads;
  if (width % total != 0) {
    return emitOpError("cannot split ")
           << width << " into " << total << " heads";
  }
  Shape value{in[0], keyHeads, in[1], width / total};
  Shape key = getTransposeKey() ? pick(value, {0, 1, 3, 2}) : value;
  return failure(
      failed(checkResult(*this, Shape{in[0], heads, in[1], value[3]}, 0)) ||
      failed(checkResult(*this, key, 1)) ||
      failed(checkResult(*this, value, 2)));
}

//===----------------------------------------------------------------------===//
// Indexing
//===----------------------------------------------------------------------===//

LogicalResult EmbeddingOp::verify() {
  if (getRank(getWeight()) == 0) {
    return emitOpError("needs a table with rows");
  }
  return checkResult(
      *this, join(getShape(getInput()), getShape(getWeight()).take_back()));
}

LogicalResult EmbeddingBackwardOp::verify() {
  ArrayRef<int64_t> table = getShape(getWeight());
  if (table.empty()) {
    return emitOpError("needs a table with rows");
  }
  return failure(
      failed(checkCount(*this, getInGradient(), "gradient",
                        countElements(getShape(getInput())) * table.back())) ||
      failed(checkResult(*this, Shape(table))));
}

LogicalResult GatherOp::verify() {
  FailureOr<int64_t> axis = checkAxis(*this, getDim(), getRank(getInput()));
  return failure(failed(axis) ||
                 failed(checkFits(*this, getShape(getIndex()),
                                  getShape(getInput()), *axis)) ||
                 failed(checkResult(*this, Shape(getShape(getIndex())))));
}

LogicalResult ScatterOp::verify() {
  ArrayRef<int64_t> index = getShape(getIndex());
  return failure(failed(checkAlongAxis(*this, getDim())) ||
                 failed(checkFits(*this, index, getShape(getInput()),
                                  wrapAxis(getDim(), getRank(getInput())))) ||
                 failed(checkFits(*this, index, getShape(getSource()))));
}

LogicalResult WindowGatherOp::verify() {
  FailureOr<IndexedWindows> windows = getIndexedWindows(*this);
  return failed(windows) ? failure() : checkResult(*this, windows->shape);
}

LogicalResult WindowScatterOp::verify() {
  FailureOr<IndexedWindows> windows = getIndexedWindows(*this);
  return failure(
      failed(windows) ||
      failed(checkShape(*this, getUpdate(), "update", windows->shape)) ||
      failed(checkSameShape(*this)));
}

LogicalResult SliceDynamicOp::verify() {
  int64_t rank = getRank(getInput());
  Shape steps = getStep().value_or(Shape(rank, 1));
  if (failed(checkShape(*this, getBegins(), "begins", rank)) ||
      failed(checkShape(*this, getEnds(), "ends", rank)) ||
      failed(checkRank(*this, getResult(), "result", rank)) ||
      failed(checkList(*this, "step", steps, rank))) {
    return failure();
  }
  if (llvm::is_contained(steps, 0)) {
    return emitOpError("cannot have a step of 0");
  }
  Shape span(getType().getShape());
  for (auto [length, step] : llvm::zip(span, steps)) {
    length = (length - 1) * std::abs(step) + 1;
  }
  return checkFits(*this, span, getShape(getInput()));
}

/// Checks that (users, heads, tokens, depth) fit a cache from user `first` on.
static LogicalResult checkCacheUpdate(Operation *op, Shape update,
                                      int64_t first) {
  ArrayRef<int64_t> cache = getShape(op->getOperand(0));
  if (first < 0 || first + update[0] > cache[0] || update[1] != cache[1] ||
      update[2] > cache[2] || update[3] != cache[3]) {
    return op->emitOpError("cannot write ")
           << formatShape(update) << " from user " << first
           << " into a cache of " << formatShape(cache);
  }
  return checkSameShape(op);
}

LogicalResult FillCacheOp::verify() {
  return checkCacheUpdate(*this, Shape(getShape(getInput())), getBatchOffset());
}

LogicalResult UpdateCacheOp::verify() {
  ArrayRef<int64_t> in = getShape(getInput());
  int64_t users = in[0] == 1 ? in[2] : in[0];
  if (countElements(getShape(getUpdateIndex())) != 1 &&
      failed(checkCount(*this, getUpdateIndex(), "index", users))) {
    return failure();
  }
  return checkCacheUpdate(*this, {users, in[1], 1, in[3]}, getBatchOffset());
}

/// Checks that (users, heads, tokens, depth) have a place in a paged cache.
static LogicalResult checkPagedUpdate(Operation *op, Shape update,
                                      Value table) {
  ArrayRef<int64_t> cache = getShape(op->getOperand(0));
  if (table && failed(checkRank(op, table, "page table", 2))) {
    return failure();
  }
  if (update[1] < cache[1] || update[3] != cache[3] ||
      (table && (update[0] > getShape(table)[0] ||
                 update[2] > getShape(table)[1] * cache[2]))) {
    return op->emitOpError("cannot write ")
           << formatShape(getShape(op->getOperand(1))) << " into pages of "
           << formatShape(cache.drop_front())
           << (table ? " by a table of " + formatShape(getShape(table)) : "");
  }
  return checkSameShape(op);
}

LogicalResult PagedFillCacheOp::verify() {
  return failure(failed(checkCount(*this, getBatchIdxTensor(), "batch index",
                                   getShape(getInput())[0])) ||
                 failed(checkPagedUpdate(*this, Shape(getShape(getInput())),
                                         getPageTable())));
}

LogicalResult PagedUpdateCacheOp::verify() {
  ArrayRef<int64_t> in = getShape(getInput());
  return failure(
      failed(
          checkShape(*this, getInput(), "input", {1, in[1], in[2], in[3]})) ||
      failed(checkCount(*this, getUpdateIndex(), "index", in[1])) ||
      failed(checkPagedUpdate(*this, pick(in, {1, 2, 0, 3}), getPageTable())));
}

LogicalResult CumSumOp::verify() { return checkAlongAxis(*this, getDim()); }
LogicalResult CumProdOp::verify() { return checkAlongAxis(*this, getDim()); }

/// For the values and the indices of the first `count` along an axis.
static LogicalResult checkRanking(Operation *op, Shape shape, int64_t dim,
                                  std::optional<int64_t> count) {
  FailureOr<int64_t> axis = checkAxis(op, dim, shape.size());
  if (failed(axis)) {
    return failure();
  }
  if (count && *count > shape[*axis]) {
    return op->emitOpError("cannot take ") << *count << " of " << shape[*axis];
  }
  shape[*axis] = count.value_or(shape[*axis]);
  return failure(failed(checkResult(op, shape, 0)) ||
                 failed(checkResult(op, shape, 1)));
}

LogicalResult SortOp::verify() {
  return checkRanking(*this, Shape(getShape(getInput())), getDim(),
                      std::nullopt);
}

LogicalResult TopKOp::verify() {
  return checkRanking(*this, Shape(getShape(getInput())), getDim(), getK());
}

LogicalResult TopKRouterGptOp::verify() {
  FailureOr<Shape> logits =
      inferMatmul(*this, getShape(getInput()), getShape(getWeight()),
                  /*transposeA=*/false, /*transposeB=*/false);
  return failure(
      failed(logits) ||
      failed(checkBroadcastsTo(*this, "bias", getShape(getBias()), *logits)) ||
      failed(checkRanking(*this, *logits, -1, getK())));
}

//===----------------------------------------------------------------------===//
// Network layers
//===----------------------------------------------------------------------===//

LogicalResult LinearOp::verify() {
  FailureOr<Shape> shape =
      inferMatmul(*this, getShape(getA()), getShape(getB()), getTransposeA(),
                  getTransposeB());
  if (succeeded(shape) && getBias()) {
    shape = inferBroadcast(*this, *shape, getShape(getBias()));
  }
  return checkResult(*this, shape);
}

LogicalResult DotGeneralOp::verify() {
  ArrayRef<int64_t> lhs = getShape(getLhs());
  ArrayRef<int64_t> rhs = getShape(getRhs());
  Axes left = join(getBatchDimsLhs(), getContractDimsLhs());
  Axes right = join(getBatchDimsRhs(), getContractDimsRhs());
  if (failed(checkList(*this, "axes", join(left, right), 2 * left.size(), 0)) ||
      failed(checkList(*this, "batch_dims_rhs", getBatchDimsRhs(),
                       getBatchDimsLhs().size())) ||
      failed(checkAxes(*this, left, lhs.size())) ||
      failed(checkAxes(*this, right, rhs.size()))) {
    return failure();
  }
  if (pick(lhs, left) != pick(rhs, right)) {
    return emitOpError("pairs axes of lengths ")
           << formatShape(pick(lhs, left)) << " with "
           << formatShape(pick(rhs, right));
  }
  return checkResult(*this, join(pick(lhs, getBatchDimsLhs()),
                                 pick(lhs, getOtherAxes(lhs.size(), left)),
                                 pick(rhs, getOtherAxes(rhs.size(), right))));
}

LogicalResult SoftmaxOp::verify() {
  return checkAlongAxis(*this, getDimension());
}

static LogicalResult checkTrailingNorm(Operation *op,
                                       ArrayRef<int64_t> normalized) {
  ArrayRef<int64_t> shape = getShape(op->getOperand(0));
  if (shape.take_back(normalized.size()) != normalized) {
    return op->emitOpError("has normalized_shape ")
           << formatShape(normalized) << ", which does not end "
           << formatShape(shape);
  }
  for (Value operand : op->getOperands().drop_front()) {
    if (failed(checkBroadcastsTo(op, "weight or bias", getShape(operand),
                                 shape))) {
      return failure();
    }
  }
  return checkSameShape(op);
}

LogicalResult LayerNormOp::verify() {
  return checkTrailingNorm(*this, getNormalizedShape());
}

LogicalResult RMSNormOp::verify() {
  return checkTrailingNorm(*this, getNormalizedShape());
}

/// Checks that all operands but the first have an element for each channel.
static LogicalResult checkPerChannel(Operation *op, int64_t axis) {
  ArrayRef<int64_t> shape = getShape(op->getOperand(0));
  return success(
      succeeded(checkAlongAxis(op, axis)) &&
      llvm::all_of(op->getOperands().drop_front(), [&](Value vector) {
        return succeeded(checkCount(op, vector, "per-channel operand",
                                    shape[wrapAxis(axis, shape.size())]));
      }));
}

LogicalResult GroupNormOp::verify() {
  if (getInputMask()) {
    return emitOpError("does not support an input mask");
  }
  if (failed(checkPerChannel(*this, getChannelDim()))) {
    return failure();
  }
  int64_t axis = wrapAxis(getChannelDim(), getRank(getInput()));
  if (axis == 0 || getNumGroups() < 1 ||
      getShape(getInput())[axis] % getNumGroups() != 0) {
    return emitOpError("cannot split axis ")
           << axis << " into " << getNumGroups() << " groups of channels";
  }
  return success();
}

LogicalResult BatchNormInferenceOp::verify() {
  return checkPerChannel(*this, getDimension());
}

LogicalResult BatchNormTrainingOp::verify() {
  if (failed(checkPerChannel(*this, getDimension()))) {
    return failure();
  }
  int64_t channels = countElements(getShape(getScale()));
  return failure(
      failed(checkCount(*this, getBatchMean(), "mean", channels)) ||
      failed(checkCount(*this, getBatchVariance(), "variance", channels)));
}

LogicalResult SparseMatmulOp::verify() {
  if (failed(checkRank(*this, getA(), "first operand", 4)) ||
      failed(checkRank(*this, getB(), "second operand", 4))) {
    return failure();
  }
  Shape a(getShape(getA()));
  if (!getIsInputASparse()) {
    a.insert(a.begin() + 2, {1, 1});
  }
  return failure(
      failed(checkResult(*this, inferMatmul(*this, a, getShape(getB()),
                                            /*transposeA=*/false,
                                            /*transposeB=*/false))) ||
      failed(checkCount(*this, getSparsity(), "sparsity",
                        countElements(getType().getShape().drop_back(2)))));
}

LogicalResult GlobalAvgPool2dOp::verify() {
  if (failed(checkRank(*this, getInput(), "input", 4))) {
    return failure();
  }
  return checkResult(
      *this, inferReduction(getShape(getInput()), {1, 2}, /*keepAxes=*/true));
}

LogicalResult PoolingOp::verify() {
  if (getInputs().size() != getNumResults()) {
    return emitOpError("needs a result for each input");
  }
  for (auto [i, input] : llvm::enumerate(getInputs())) {
    FailureOr<Window> window = getPoolingWindow(*this, input);
    if (failed(window) ||
        failed(checkResult(*this, getOutputShape(*window), i))) {
      return failure();
    }
  }
  return success();
}

LogicalResult Upsample2dOp::verify() {
  FailureOr<Shape> factors = getPerAxis(*this, "scale_factor", 2);
  if (failed(factors) || failed(checkRank(*this, getInput(), "input", 4))) {
    return failure();
  }
  Shape shape(getShape(getInput()));
  shape[1] *= factors->front();
  shape[2] *= factors->back();
  return checkResult(*this, shape);
}

//===----------------------------------------------------------------------===//
// Training
//===----------------------------------------------------------------------===//

LogicalResult AdamWOp::verify() {
  if (getNumResults() != getNumOperands() - 1) {
    return emitOpError("needs a result for each operand but the gradient");
  }
  auto fits = [&](Value tensor) {
    return succeeded(
        checkShape(*this, tensor, "tensors", getShape(getParam())));
  };
  return success(llvm::all_of(getOperands(), fits) &&
                 llvm::all_of(getResults(), fits));
}

LogicalResult RandOp::verify() { return checkResult(*this, getSize()); }

LogicalResult DropoutOp::verify() {
  return getProb() >= 0 && getProb() <= 1
             ? checkSameShape(*this)
             : emitOpError("needs a probability from 0 to 1");
}

LogicalResult SamplingOp::verify() {
  ArrayRef<int64_t> shape = getShape(getInputValues());
  if (failed(checkRank(*this, getInputValues(), "logits", 2)) ||
      failed(checkList(*this, "candidates", shape.drop_front(), 1, 1)) ||
      failed(checkShape(*this, getInputIndices(), "tokens", shape))) {
    return failure();
  }
  return failure(failed(checkCount(*this, getK(), "k", shape[0])) ||
                 failed(checkCount(*this, getP(), "p", shape[0])) ||
                 failed(checkCount(*this, getTemp(), "temp", shape[0])) ||
                 failed(checkCount(*this, getResult(), "result", shape[0])));
}

} // namespace mlir::tt::ttir
