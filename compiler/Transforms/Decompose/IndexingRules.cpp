#include "compiler/Dialect/Core/Formula.h"
#include "compiler/Dialect/TTIR/Windows.h"
#include "compiler/Transforms/Decompose/Rules.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::tt::ttir {

static Value asRows(GraphBuilder &b, Value x, int64_t width) {
  return b.reshape(x, {countElements(getShape(x)) / width, width});
}

static Value rewrite(GraphBuilder &b, EmbeddingOp op) {
  Value table = asRows(b, op.getWeight(), getShape(op.getWeight()).back());
  SmallVector<AffineExpr> dims = b.getDims(op.getType().getRank());
  AffineExpr column = dims.pop_back_val();
  return b.remap(op.getType().getShape(),
                 Source{table, {b.getSymbol(0), column}},
                 Lookup{op.getInput(), dims, getShape(table)[0] - 1});
}

static Value rewrite(GraphBuilder &b, GatherOp op) {
  ArrayRef<int64_t> shape = getShape(op.getIndex());
  int64_t axis = wrapAxis(op.getDim(), shape.size());
  Source source{op.getInput(), b.getDims(shape.size())};
  Lookup lookup{op.getIndex(), source.index, getShape(op.getInput())[axis] - 1};
  source.index[axis] = b.getSymbol(0);
  return b.remap(shape, source, lookup);
}

/// Where each element of the windows finds one component of its index vector.
static SmallVector<AffineExpr>
locateStart(GraphBuilder &b, const IndexedWindows &windows, int64_t component) {
  SmallVector<AffineExpr> index;
  for (int64_t axis : windows.batchAxes) {
    index.push_back(b.getBuilder().getAffineDimExpr(axis));
  }
  if (windows.vectorAxis) {
    index.insert(index.begin() + *windows.vectorAxis, b.getConstant(component));
  }
  return index;
}

static Value rewrite(GraphBuilder &b, WindowGatherOp op) {
  IndexedWindows windows = *getIndexedWindows(op);
  Source source{op.getInput()};
  SmallVector<Lookup> lookups;
  for (auto [axis, length] :
       llvm::zip(windows.inputAxes, getShape(op.getInput()))) {
    AffineExpr position =
        axis.offsetAxis ? b.getDims(windows.shape.size())[*axis.offsetAxis]
                        : b.getConstant(0);
    if (axis.component) {
      position = position + b.getSymbol(lookups.size());
      lookups.push_back({op.getStartIndices(),
                         locateStart(b, windows, *axis.component),
                         length - axis.windowSize});
    }
    source.index.push_back(position);
  }
  return b.remap(windows.shape, source, lookups);
}

static Value rewrite(GraphBuilder &b, SliceDynamicOp op) {
  ArrayRef<int64_t> from = getShape(op.getInput());
  ArrayRef<int64_t> to = op.getType().getShape();
  Shape steps = op.getStep().value_or(Shape(from.size(), 1));
  Type type = promote(getElementType(op.getBegins()), b.getI32());
  Value begins = b.cast(op.getBegins(), type);
  Value fromEnd = b.apply(Fn::Add, begins, b.constant(from.size(), type, from));
  begins = b.apply(Fn::Where, b.apply(Fn::Lt, begins, 0.0), fromEnd, begins);
  // A slice that runs backwards is looked up by its last element.
  Shape behind;
  for (auto [length, step] : llvm::zip(to, steps)) {
    behind.push_back(step < 0 ? (length - 1) * -step : 0);
  }
  if (llvm::any_of(behind, [](int64_t distance) { return distance != 0; })) {
    begins =
        b.apply(Fn::Subtract, begins, b.constant(behind.size(), type, behind));
  }
  Source source{op.getInput(), b.getDims(from.size())};
  SmallVector<Lookup> lookups;
  for (auto [axis, position] : llvm::enumerate(source.index)) {
    position = position * steps[axis] + behind[axis];
    if (int64_t last = from[axis] - (to[axis] - 1) * std::abs(steps[axis]) - 1;
        last > 0) {
      position = position + b.getSymbol(lookups.size());
      lookups.push_back({begins, {b.getConstant(axis)}, last});
    }
  }
  return b.remap(to, source, lookups);
}

/// The one form of scatter that is left: indices in i64, updates of their
/// shape, and a single element type.
static Value scatter(GraphBuilder &b, Value input, Value index, Value updates,
                     int64_t axis, StringRef combiner) {
  if (isEmpty(index)) {
    return input;
  }
  Builder &builder = b.getBuilder();
  Type type = getElementType(input);
  if (combiner == "sum" || combiner == "prod") {
    type = getComputeType(widen(type), type);
  }
  input = b.cast(input, type);
  updates = b.remap(getShape(index),
                    Source{b.cast(updates, type), b.getDims(getRank(index))});
  std::optional<Fn> fn = findCombiner(combiner);
  return b.create<core::ScatterOp>(
      getTensorType(input).dropEncoding(),
      fn ? core::FnAttr::get(b.getContext(), *fn) : nullptr, input,
      b.cast(index, builder.getI64Type()), updates, axis);
}

static Value rewrite(GraphBuilder &b, ScatterOp op) {
  return scatter(b, op.getInput(), op.getIndex(), op.getSource(),
                 wrapAxis(op.getDim(), getRank(op.getInput())),
                 op.getScatterReduceType());
}

/// For each update, its row-major position over the input's `axes`, or -1 if it
/// is out of range. `shape` is the updates', or 1 where nothing varies.
static Value findPositions(GraphBuilder &b, WindowScatterOp op,
                           const IndexedWindows &windows,
                           ArrayRef<int64_t> axes, ArrayRef<int64_t> shape) {
  ArrayRef<int64_t> whole = getShape(op.getInput());
  bool isSmall = countElements(pick(whole, axes)) <= INT32_MAX / 2;
  Type type = b.getBuilder().getIntegerType(isSmall ? 32 : 64);
  Formula starts(b, op.getScatterIndices());
  if (isWide(starts.getType()) || starts.getType().isUnsignedInteger(32)) {
    // A start that is this far out stays out, and fits the type.
    int64_t far = countElements(pick(whole, axes));
    starts = isUnsigned(starts.getType()) ? starts.toInteger(64, false).min(far)
                                          : starts.min(far).max(-far);
  }
  starts = starts.to(type);
  std::optional<Formula> flat;
  std::optional<Formula> isOutside;
  for (int64_t each : axes) {
    const IndexedWindows::InputAxis &axis = windows.inputAxes[each];
    Formula position =
        axis.offsetAxis
            ? starts.with(b.along(b.iota(shape[*axis.offsetAxis], type),
                                  *axis.offsetAxis, shape.size()))
            : starts.with(0);
    if (axis.component) {
      Formula start = starts.with(b.remap(
          shape, Source{starts, locateStart(b, windows, *axis.component)}));
      position = axis.offsetAxis ? start + position : start;
      Formula misses = position.asInteger(/*isSigned=*/false) >= whole[each];
      isOutside = isOutside ? *isOutside || misses : misses;
    }
    flat = flat ? *flat * whole[each] + position : position;
  }
  Formula all = flat ? *flat : starts.with(0);
  return b.broadcast(isOutside ? all.unless(*isOutside, -1) : all, shape);
}

/// An axis that every window spans, or that is a batch, stays an axis. The rest
/// become one, along which the scatter is.
static Value rewrite(GraphBuilder &b, WindowScatterOp op) {
  if (isEmpty(op.getUpdate())) {
    return op.getInput();
  }
  IndexedWindows windows = *getIndexedWindows(op);
  ArrayRef<int64_t> whole = getShape(op.getInput());
  Axes kept, keptOfUpdate;
  Shape varying = windows.shape;
  for (auto [each, axis] : llvm::enumerate(windows.inputAxes)) {
    if (!axis.component && axis.offsetAxis &&
        windows.shape[*axis.offsetAxis] == whole[each]) {
      kept.push_back(each);
      keptOfUpdate.push_back(*axis.offsetAxis);
      if (!llvm::is_contained(windows.batchAxes, *axis.offsetAxis)) {
        varying[*axis.offsetAxis] = 1;
      }
    }
  }
  Axes merged = getOtherAxes(whole.size(), kept);
  int64_t place = merged.empty() ? 0 : merged.front();
  auto getOrder = [&](Value x, ArrayRef<int64_t> staying) {
    return join(staying.take_front(place), getOtherAxes(getRank(x), staying),
                staying.drop_front(place));
  };
  auto merge = [&](Value x, ArrayRef<int64_t> staying) {
    Shape shape = pick(getShape(x), staying);
    shape.insert(shape.begin() + place,
                 countElements(getShape(x)) / countElements(shape));
    return b.view(x, reshapeView(permuteView(b.getContext(), getShape(x),
                                             getOrder(x, staying)),
                                 shape));
  };
  Value updates = merge(op.getUpdate(), keptOfUpdate);
  Value positions =
      merge(findPositions(b, op, windows, merged, varying), keptOfUpdate);
  Value result = scatter(b, merge(op.getInput(), kept),
                         b.broadcast(positions, getShape(updates)), updates,
                         place, op.getScatterReduceType());
  Axes order = getOrder(op.getInput(), kept);
  return b.permute(b.reshape(result, pick(whole, order)),
                   invertPermutationVector(order));
}

static Value rewrite(GraphBuilder &b, EmbeddingBackwardOp op) {
  ArrayRef<int64_t> shape = getShape(op.getWeight());
  Value gradient = asRows(b, op.getInGradient(), shape.back());
  Type type =
      getComputeType(getElementType(gradient), op.getType().getElementType());
  Value zeros = b.broadcast(b.scalar(0, type),
                            {countElements(shape.drop_back()), shape.back()});
  Value rows = b.broadcast(b.along(op.getInput(), 0, 2), getShape(gradient));
  return scatter(b, zeros, rows, gradient, 0, "sum");
}

template <typename Op>
  requires llvm::is_one_of<Op, CumSumOp, CumProdOp>::value
static Value rewrite(GraphBuilder &b, Op op) {
  Type type = widen(getComputeType(getElementType(op.getInput()),
                                   op.getType().getElementType()));
  Value x = b.cast(op.getInput(), type);
  int64_t axis = wrapAxis(op.getDim(), getRank(x));
  return b.create<core::ScanOp>(
      getTensorType(x).dropEncoding(),
      std::is_same_v<Op, CumSumOp> ? Fn::Add : Fn::Multiply, x, axis);
}

/// The first `count` values in order, and their indices in i32.
static Values rank(GraphBuilder &b, Value x, int64_t dim, bool descending,
                   std::optional<int64_t> count = std::nullopt) {
  int64_t axis = wrapAxis(dim, getRank(x));
  RankedTensorType type = getTensorType(x).dropEncoding();
  auto sort =
      b.create<core::SortOp>(type, type.clone(b.getI32()), x, axis, descending);
  int64_t length = count.value_or(getShape(x)[axis]);
  return {b.slice(sort->getResult(0), axis, 0, length),
          b.slice(sort->getResult(1), axis, 0, length)};
}

static Values rewrite(GraphBuilder &b, SortOp op) {
  return rank(b, op.getInput(), op.getDim(), op.getDescending());
}

/// A sort's work on the device grows with the square of its length. So the best
/// of a long line are found among the best of each block of it.
static Values findBest(GraphBuilder &b, Value x, int64_t axis, bool largest,
                       int64_t count) {
  Shape shape(getShape(x));
  int64_t length = shape[axis];
  int64_t block = llvm::alignTo(4 * count, 64);
  if (length < std::max<int64_t>(2 * block, 1024)) {
    return rank(b, x, axis, largest, count);
  }
  // The padding is the worst value, and loses a tie by coming last.
  Type type = getElementType(x);
  Value worst = largest          ? b.scalar(getLowest(type), type)
                : type.isFloat() ? b.scalar(NAN, type)
                                 : b.scalar(getHighest(type), type);
  int64_t blocks = llvm::divideCeilSigned(length, block);
  Shape split = shape;
  split[axis] = block;
  split.insert(split.begin() + axis, blocks);
  Source source{x, b.getDims(split.size())};
  source.index[axis] = source.index[axis] * block + source.index[axis + 1];
  source.index.erase(source.index.begin() + axis + 1);
  source.guard.requireWithin(source.index[axis], blocks * block, 0, length);
  Values best =
      rank(b, b.remap(split, {source, {worst}}), axis + 1, largest, count);

  shape[axis] = blocks * count;
  Formula firsts(b, b.along(b.iota(blocks, b.getI32()), axis, split.size()));
  Source places{b.reshape(firsts * block + best[1], shape),
                b.getDims(shape.size())};
  Values winners = findBest(b, b.reshape(best[0], shape), axis, largest, count);
  Lookup lookup{winners[1], places.index, shape[axis] - 1};
  places.index[axis] = b.getSymbol(0);
  return {winners[0], b.remap(getShape(winners[1]), places, lookup)};
}

static Values rewrite(GraphBuilder &b, TopKOp op) {
  return findBest(b, op.getInput(),
                  wrapAxis(op.getDim(), getRank(op.getInput())),
                  op.getLargest(), op.getK());
}

static Values rewrite(GraphBuilder &b, TopKRouterGptOp op) {
  Type real = getRealType(op);
  Value logits = b.matmul(op.getInput(), op.getWeight(), /*transposeA=*/false,
                          /*transposeB=*/false, real);
  logits = b.apply(Fn::Add, logits, b.cast(op.getBias(), real));
  Values best = rank(b, logits, -1, /*descending=*/true, op.getK());
  return {best[1], buildSoftmax(b, best[0], getRank(logits) - 1, real)};
}

Values decomposeIndexing(GraphBuilder &b, Operation *op) {
  return dispatch<CumProdOp, CumSumOp, EmbeddingBackwardOp, EmbeddingOp,
                  GatherOp, ScatterOp, SliceDynamicOp, SortOp, TopKOp,
                  TopKRouterGptOp, WindowGatherOp, WindowScatterOp>(
      op, [&](auto known) { return rewrite(b, known); });
}

} // namespace mlir::tt::ttir
