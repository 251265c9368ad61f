#include "compiler/Transforms/Decompose/Rules.h"

namespace mlir::tt::ttir {

/// Fills the shape of the op's result.
static Value fill(GraphBuilder &b, Operation *op, TypedAttr value) {
  Value result = op->getResult(0);
  return b.broadcast(b.scalar(value, getElementType(result)), getShape(result));
}

static Value fill(GraphBuilder &b, Operation *op, int64_t value) {
  return fill(b, op, b.getBuilder().getI64IntegerAttr(value));
}

static Value rewrite(GraphBuilder &b, EmptyOp op) { return fill(b, op, 0); }
static Value rewrite(GraphBuilder &b, ZerosOp op) { return fill(b, op, 0); }
static Value rewrite(GraphBuilder &b, OnesOp op) { return fill(b, op, 1); }

static Value rewrite(GraphBuilder &b, FullOp op) {
  return fill(b, op, op.getFillValueAttr());
}

static Value rewrite(GraphBuilder &b, GetDimensionSizeOp op) {
  ArrayRef<int64_t> shape = getShape(op.getInput());
  return fill(b, op, shape[wrapAxis(op.getDimension(), shape.size())]);
}

static Value rewrite(GraphBuilder &b, ConstantOp op) {
  auto value = cast<DenseElementsAttr>(op.getValue());
  if (value.isSplat()) {
    return fill(b, op, cast<TypedAttr>(value.getSplatValue<Attribute>()));
  }
  return b.constant(castElements(value, op.getType().getElementType()));
}

/// The values are a table in the binary, so a long run is the sums of two.
static Value buildSteps(GraphBuilder &b, int64_t start, int64_t step,
                        int64_t count, Type type) {
  constexpr int64_t kRow = 1024;
  int64_t rows = llvm::divideCeilSigned(count, kRow);
  if (rows > 64 && llvm::isInt<32>(start + rows * kRow * step)) {
    Value firsts = buildSteps(b, start, step * kRow, rows, b.getI32());
    Value all = b.apply(Fn::Add, b.along(firsts, 0, 2),
                        buildSteps(b, 0, step, kRow, b.getI32()));
    return b.slice(b.along(b.cast(all, type), 0, 1), 0, 0, count);
  }
  Shape values(count);
  for (auto [i, value] : llvm::enumerate(values)) {
    value = start + static_cast<int64_t>(i) * step;
  }
  return b.constant(count, type, values);
}

static Value rewrite(GraphBuilder &b, ArangeOp op) {
  ArrayRef<int64_t> shape = op.getType().getShape();
  int64_t count =
      llvm::divideCeilSigned(op.getEnd() - op.getStart(), op.getStep());
  Value line = buildSteps(b, op.getStart(), op.getStep(), count,
                          op.getType().getElementType());
  int64_t axis = wrapAxis(op.getArangeDimension(), shape.size());
  return b.remap(shape, Source{line,
                               {count == 1 ? b.getConstant(0)
                                           : b.getDims(shape.size())[axis]}});
}

static Value rewrite(GraphBuilder &b, ToLayoutOp op) {
  Value input = b.cast(op.getInput(), op.getType().getElementType());
  return b.create<core::ToLayoutOp>(op.getType(),
                                    b.reshape(input, op.getType().getShape()));
}

static Value concatAs(GraphBuilder &b, ValueRange inputs, int64_t axis,
                      Type type) {
  return b.concat(llvm::map_to_vector(
                      inputs, [&](Value part) { return b.cast(part, type); }),
                  axis);
}

static Value rewrite(GraphBuilder &b, ConcatOp op) {
  return concatAs(b, op.getInputs(),
                  wrapAxis(op.getDim(), op.getType().getRank()),
                  op.getType().getElementType());
}

static Value rewrite(GraphBuilder &b, PadOp op) {
  Type type = op.getType().getElementType();
  ArrayRef<int64_t> from = getShape(op.getInput());
  ArrayRef<int64_t> to = op.getType().getShape().take_front(from.size());
  Shape widths = op.getPadding();
  Source inside{b.cast(op.getInput(), type), b.getDims(from.size())};
  for (auto [axis, position] : llvm::enumerate(inside.index)) {
    int64_t low = widths[2 * axis];
    inside.guard.requireWithin(position, to[axis], low, low + from[axis]);
    position = position - low;
  }
  return b.remap(to, {inside, {b.scalar(op.getValueAttr(), type)}});
}

static Values rewrite(GraphBuilder &b, SplitHeadsOp op) {
  Value fused = concatAs(b, op.getOperands(), 2, getElementType(op.getQuery()));
  int64_t depth = getShape(op.getQuery())[3];
  int64_t first = 0;
  Values parts;
  for (OpResult result : op->getResults()) {
    SmallVector<AffineExpr> d = b.getDims(4);
    if (result == op.getKey() && op.getTransposeKey()) {
      std::swap(d[2], d[3]);
    }
    parts.push_back(
        b.remap(getShape(result),
                Source{fused, {d[0], d[2], (d[1] + first) * depth + d[3]}}));
    first += getShape(result)[1];
  }
  return parts;
}

Values decomposeMovement(GraphBuilder &b, Operation *op) {
  if (op->hasTrait<ViewLike>()) {
    return {b.view(op->getOperand(0), *getView(op))};
  }
  return dispatch<ArangeOp, ConcatOp, ConstantOp, EmptyOp, FullOp,
                  GetDimensionSizeOp, OnesOp, PadOp, SplitHeadsOp, ToLayoutOp,
                  ZerosOp>(op, [&](auto known) { return rewrite(b, known); });
}

} // namespace mlir::tt::ttir
