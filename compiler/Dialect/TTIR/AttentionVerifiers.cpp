#include "compiler/Dialect/TTIR/CompositeOps.h"

namespace mlir::tt::ttir {

/// Gives the shape of the logits of a query of (batch, heads, tokens, depth).
template <typename Op>
static FailureOr<Shape> inferLogits(Op op, ArrayRef<int64_t> order,
                                    Value pageTable = {}) {
  Value values = op.getValue() ? op.getValue() : op.getKey();
  for (Value operand : {Value(op.getQuery()), Value(op.getKey()), values}) {
    if (failed(checkRank(op, operand, "query, key and value", 4))) {
      return failure();
    }
  }
  Shape query = pick(getShape(op.getQuery()), order);
  ArrayRef<int64_t> key = getShape(op.getKey());
  ArrayRef<int64_t> value = getShape(values);
  if (pageTable && failed(checkRank(op, pageTable, "page table", 2))) {
    return failure();
  }
  int64_t users = pageTable ? getShape(pageTable)[0] : key[0];
  int64_t pages = pageTable ? getShape(pageTable)[1] : 1;
  if (users != query[0] || key[1] == 0 || query[1] % key[1] != 0 ||
      key[3] != query[3] || value.drop_back() != key.drop_back()) {
    return op->emitOpError("cannot attend from ")
           << formatShape(query) << " to keys " << formatShape(key)
           << " with values " << formatShape(value);
  }
  int64_t depth = value[3];
  Value output = op->getResult(0);
  if constexpr (std::is_same_v<Op, LatentAttentionDecodeOp>) {
    depth = op.getValue() ? depth : std::min(depth, op.getHeadDimV());
  } else if constexpr (std::is_same_v<Op, AttentionBackwardOp>) {
    output = op.getAttnOutput();
  }
  if (failed(checkShape(
          op, output, "output",
          join(getShape(op.getQuery()).drop_back(), Shape{depth})))) {
    return failure();
  }
  return Shape{query[0], query[1], query[2], pages * key[2]};
}

/// Passes if there is no `mask`.
static LogicalResult checkMaskType(Operation *op, Value mask) {
  if (!mask || getElementTypeOrSelf(mask).isFloat() ||
      getElementTypeOrSelf(mask).isInteger(1)) {
    return success();
  }
  return op->emitOpError("needs a mask of floats, to add to the logits, or of "
                         "i1, true where a key is seen");
}

LogicalResult AttentionOp::verify() {
  if (getAttentionMask() && getIsCausalAttr() && getIsCausal()) {
    return emitOpError("takes a mask or 'is_causal = true', not both");
  }
  FailureOr<Shape> logits = inferLogits(*this, {0, 1, 2, 3});
  if (failed(logits) || failed(checkMaskType(*this, getAttentionMask())) ||
      (getAttentionMask() &&
       failed(checkBroadcastsTo(*this, "mask", getShape(getAttentionMask()),
                                *logits)))) {
    return failure();
  }
  // PyTorch would align the first query with the first key, where a decoder
  // means the last with the last.
  if (getIsCausal() && !getAttentionMask() && (*logits)[2] != (*logits)[3]) {
    return emitOpError("is causal, so needs as many queries as keys, but has ")
           << (*logits)[2] << " and " << (*logits)[3]
           << "; set 'is_causal = false', or give a mask";
  }
  logits->back() = 1;
  return getAttentionSink()
             ? checkBroadcastsTo(*this, "sink", getShape(getAttentionSink()),
                                 *logits)
             : success();
}

template <typename Op>
static LogicalResult checkDecode(Op op, Value pageTable) {
  FailureOr<Shape> logits = inferLogits(op, {1, 2, 0, 3}, pageTable);
  if (failed(logits) || failed(checkMaskType(op, op.getAttentionMask()))) {
    return failure();
  }
  Value mask = op.getAttentionMask();
  Value sink = op.getAttentionSink();
  Value position = op.getCurPosTensor();
  return failure(
      (mask && (failed(checkRank(op, mask, "mask", 4)) ||
                failed(checkBroadcastsTo(op, "mask", getShape(mask),
                                         pick(*logits, {0, 2, 1, 3}))))) ||
      (sink && (failed(checkRank(op, sink, "sink", 2)) ||
                failed(checkBroadcastsTo(op, "sink", getShape(sink)[0],
                                         (*logits)[1])))) ||
      (position && countElements(getShape(position)) != 1 &&
       failed(checkCount(op, position, "positions", logits->front()))));
}

LogicalResult AttentionDecodeOp::verify() { return checkDecode(*this, {}); }

LogicalResult PagedAttentionDecodeOp::verify() {
  if (getSlidingWindowSize() && !getCurPosTensor()) {
    return emitOpError("needs positions for its sliding window to end at");
  }
  return checkDecode(*this, getPageTable());
}

LogicalResult LatentAttentionDecodeOp::verify() {
  return getPageTable() ? checkDecode(*this, getPageTable())
                        : emitOpError("needs a page table");
}

LogicalResult ChunkedAttentionOp::verify() {
  return failure(failed(inferLogits(*this, {0, 1, 2, 3}, getPageTable())) ||
                 failed(checkCount(*this, getChunkStartIdx(), "start", 1)));
}

template <typename Op>
static LogicalResult checkTrained(Op op, unsigned results,
                                  bool hasIntermediates) {
  Value mask = op.getAttentionMask();
  if (op->getNumResults() != results) {
    return op.emitOpError("needs ") << results << " result(s)";
  }
  if ((op.getMaskType() == "arbitrary") != static_cast<bool>(mask)) {
    return op.emitOpError("takes a mask just if its 'mask_type' is arbitrary");
  }
  if (op.getDropoutProbability() != 0) {
    return op.emitOpError("supports only a 'dropout_probability' of 0");
  }
  FailureOr<Shape> logits = inferLogits(op, {0, 1, 2, 3});
  if (failed(logits) || (mask && failed(checkBroadcastsTo(
                                     op, "mask", getShape(mask), *logits)))) {
    return failure();
  }
  if (!hasIntermediates) {
    return success();
  }
  Value kept = results == 2 ? op->getResult(1) : op->getOperand(5);
  logits->back() =
      getRank(kept) == 4 ? std::max<int64_t>(getShape(kept)[3], 1) : 1;
  return checkShape(op, kept, "intermediates", *logits);
}

LogicalResult AttentionForwardOp::verify() {
  return checkTrained(*this, getReturnIntermediates() ? 2 : 1,
                      getReturnIntermediates());
}

LogicalResult AttentionBackwardOp::verify() {
  return failure(failed(checkTrained(*this, 3, /*hasIntermediates=*/true)) ||
                 failed(checkShape(*this, getGradOutput(), "gradient",
                                   getShape(getAttnOutput()))) ||
                 failed(checkResult(*this, Shape(getShape(getQuery())), 0)) ||
                 failed(checkResult(*this, Shape(getShape(getKey())), 1)) ||
                 failed(checkResult(*this, Shape(getShape(getValue())), 2)));
}

} // namespace mlir::tt::ttir
