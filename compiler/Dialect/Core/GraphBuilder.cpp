#include "compiler/Dialect/Core/GraphBuilder.h"
#include "compiler/Dialect/Core/Access.h"

#include "mlir/Dialect/Traits.h"

namespace mlir::tt {

Type getComputeType(Type operand, Type result) {
  if (operand.isFloat()) {
    return result.isFloat() ? promote(operand, result) : widen(operand);
  }
  if (result.isFloat()) {
    return widen(result);
  }
  Type type = promote(operand, result);
  return type.isInteger(1) ? IntegerType::get(type.getContext(), 32) : type;
}

Type getRealType(Operation *op) {
  auto isF64 = [](Type type) { return getElementTypeOrSelf(type).isF64(); };
  Builder builder(op);
  return llvm::any_of(op->getOperandTypes(), isF64) ||
                 llvm::any_of(op->getResultTypes(), isF64)
             ? builder.getF64Type()
             : builder.getF32Type();
}

DenseElementsAttr castElements(DenseElementsAttr elements, Type type) {
  auto result = RankedTensorType::get(elements.getType().getShape(), type);
  if (elements.getElementType() == type) {
    return elements.reshape(result);
  }
  // Long lists of indices are common, and need no attribute for each element.
  if (elements.getElementType().isSignlessInteger(64) && type.isInteger() &&
      !type.isInteger(1)) {
    return elements.reshape(result.clone(elements.getElementType()))
        .mapValues(type, [&](const APInt &value) {
          return value.trunc(type.getIntOrFloatBitWidth());
        });
  }
  return DenseElementsAttr::get(
      result, llvm::map_to_vector(elements.getValues<Attribute>(),
                                  [&](Attribute element) -> Attribute {
                                    return castScalar(cast<TypedAttr>(element),
                                                      type);
                                  }));
}

void Guard::add(AffineExpr expr, bool isZero) {
  constraints.push_back(expr);
  equalities.push_back(isZero);
}

void Guard::requireWithin(AffineExpr position, int64_t length, int64_t begin,
                          int64_t end) {
  if (begin > 0) {
    requireNonNegative(position - begin);
  }
  if (end < length) {
    requireNonNegative(end - 1 - position);
  }
}

IntegerSet Guard::get(MLIRContext *context, unsigned rank,
                      unsigned symbols) const {
  return alwaysHolds()
             ? core::RemapOp::getTrueGuard(context, rank, symbols)
             : IntegerSet::get(rank, symbols, constraints, equalities);
}

GraphBuilder::GraphBuilder(Operation *original)
    : builder(original), original(original) {}

void GraphBuilder::inherit(Operation *op) {
  inheritAttributes(op, original);
  op->setDiscardableAttr(kOriginAttr, getOrigin(original));
}

Value GraphBuilder::constant(DenseElementsAttr value) {
  return create<core::ConstantOp>(value);
}

/// `from` is the element type that `Number` stands for.
template <typename Number>
static DenseElementsAttr convert(ArrayRef<int64_t> shape, Type from, Type to,
                                 ArrayRef<Number> values) {
  return castElements(
      DenseElementsAttr::get(RankedTensorType::get(shape, from), values), to);
}

Value GraphBuilder::constant(ArrayRef<int64_t> shape, Type type,
                             ArrayRef<int64_t> values) {
  return constant(convert(shape, builder.getI64Type(), type, values));
}

Value GraphBuilder::constant(ArrayRef<int64_t> shape, Type type,
                             ArrayRef<double> values) {
  return constant(convert(shape, builder.getF64Type(), type, values));
}

Value GraphBuilder::scalar(TypedAttr value, Type type) {
  return constant(DenseElementsAttr::get(RankedTensorType::get({}, type),
                                         Attribute(castScalar(value, type))));
}

Value GraphBuilder::scalar(double value, Type type) {
  return scalar(builder.getF64FloatAttr(value), type);
}

Value GraphBuilder::zeros(ArrayRef<int64_t> shape, Type type) {
  return countElements(shape) == 0
             ? constant(DenseElementsAttr::get(
                   RankedTensorType::get(shape, type), ArrayRef<Attribute>()))
             : broadcast(scalar(0, type), shape);
}

Value GraphBuilder::iota(ArrayRef<int64_t> shape, Type type) {
  return constant(shape, type,
                  llvm::to_vector(llvm::seq(countElements(shape))));
}

Value GraphBuilder::cast(Value value, Type type) {
  if (getElementType(value) == type) {
    return value;
  }
  if (isEmpty(value)) {
    return zeros(getShape(value), type);
  }
  return create<core::ElementwiseOp>(
      RankedTensorType::get(getShape(value), type), Fn::Typecast, value);
}

Value GraphBuilder::bitcast(Value value, Type type) {
  return create<core::ElementwiseOp>(
      RankedTensorType::get(getShape(value), type), Fn::BitcastConvert, value);
}

Value GraphBuilder::position(Value positions, int64_t length) {
  if (Type type = getElementType(positions);
      isUnsigned(type) || type.getIntOrFloatBitWidth() < 32) {
    positions =
        cast(positions, type.isInteger(64) ? builder.getI64Type() : getI32());
  }
  Value last = apply(Fn::Minimum, positions, static_cast<double>(length - 1));
  return cast(apply(Fn::Maximum, last, -1.0), getI32());
}

static Shape broadcastShapes(ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  Shape common;
  OpTrait::util::getBroadcastedShape(a, b, common);
  return common;
}

Value GraphBuilder::applyToList(Fn fn, ArrayRef<Operand> operands) {
  Shape shape;
  Type type;
  for (const Operand &operand : operands) {
    if (operand.tensor) {
      shape = broadcastShapes(shape, getShape(operand.tensor));
      // The last tensor decides, since a condition comes first.
      type = getElementType(operand.tensor);
    }
  }
  SmallVector<Value> values;
  for (const Operand &operand : operands) {
    values.push_back(broadcast(
        operand.tensor ? operand.tensor : scalar(operand.number, type), shape));
  }
  Type result = getPrimitive(fn).has(core::Primitive::Tests) ? getI1() : type;
  if (countElements(shape) == 0) {
    return zeros(shape, result);
  }
  return create<core::ElementwiseOp>(RankedTensorType::get(shape, result), fn,
                                     values);
}

Value GraphBuilder::reduce(Fn combiner, Value input, ArrayRef<int64_t> axes) {
  Axes longAxes;
  for (int64_t axis : axes) {
    if (getShape(input)[axis] != 1) {
      longAxes.push_back(axis);
    }
  }
  if (longAxes.empty()) {
    return input;
  }
  Shape shape = inferReduction(getShape(input), axes, /*keepAxes=*/true);
  Type type = getElementType(input);
  if (isEmpty(input)) {
    return broadcast(scalar(getIdentity(combiner, type), type), shape);
  }
  return create<core::ReduceOp>(RankedTensorType::get(shape, type), combiner,
                                input, longAxes);
}

Value GraphBuilder::mean(Value input, ArrayRef<int64_t> axes) {
  double count = countElements(pick(getShape(input), axes));
  return apply(Fn::Div, reduce(Fn::Add, input, axes), count);
}

Value GraphBuilder::argmax(Value input, ArrayRef<int64_t> axes) {
  if (getElementType(input).isInteger(1)) {
    input = cast(input, getI32());
  }
  Value isBest = apply(Fn::Eq, input, reduce(Fn::Maximum, input, axes));
  if (getElementType(input).isFloat()) {
    // With a NaN nothing equals the maximum, and the first NaN wins.
    isBest = apply(Fn::LogicalOr, isBest, apply(Fn::Ne, input, input));
  }
  Value positions = scalar(0, getI32());
  for (int64_t axis : axes) {
    int64_t length = getShape(input)[axis];
    Value line = along(iota(length, getI32()), axis, getRank(input));
    positions =
        axis == axes.front()
            ? line
            : apply(Fn::Add,
                    apply(Fn::Multiply, positions, static_cast<double>(length)),
                    line);
  }
  double last = countElements(getShape(positions)) - 1;
  return reduce(Fn::Minimum, apply(Fn::Where, isBest, positions, last), axes);
}

Value GraphBuilder::matmul(Value a, Value b, bool transposeA, bool transposeB,
                           Type result) {
  auto getBatch = [](Value x) {
    return getShape(x).drop_back(std::min<int64_t>(getRank(x), 2));
  };
  Shape batch = broadcastShapes(getBatch(a), getBatch(b));
  Shape shape = batch;
  if (getRank(a) > 1) {
    shape.push_back(getShape(a).end()[transposeA ? -1 : -2]);
  }
  if (getRank(b) > 1) {
    shape.push_back(getShape(b).end()[transposeB ? -2 : -1]);
  }
  if (isEmpty(a) || isEmpty(b)) {
    return zeros(shape, result);
  }
  Type type = promote(getElementType(a), getElementType(b));
  Type product = getComputeType(type, result);
  if (widen(type) != product) {
    type = product;
  }
  a = cast(a, type);
  b = cast(b, type);
  if (getRank(a) == 1) {
    a = along(a, 1, 2);
    transposeA = false;
  }
  if (getRank(b) == 1) {
    b = along(b, 1, 2);
    transposeB = true;
  }

  Shape left(getShape(a).take_back(2));
  Shape right(getShape(b).take_back(2));

  int64_t rows = left[transposeA ? 1 : 0];
  // Stacking batches is free if each is whole tiles, and worth a copy if each
  // would leave most of a tile empty.
  if (countElements(getShape(b).drop_back(2)) == 1 && !transposeA &&
      (rows % 32 == 0 || rows < 32)) {
    rows *= countElements(batch);
    batch.clear();
    a = reshape(a, {rows, left[1]});
    b = reshape(b, right);
  } else {
    a = broadcast(a, join(batch, left));
    b = broadcast(b, join(batch, right));
  }
  Type full = RankedTensorType::get(
      join(batch, Shape{rows, right[transposeB ? 0 : 1]}), product);
  Axes swapped = getOtherAxes(std::ssize(batch) + 2, {});
  std::swap(swapped.end()[-1], swapped.end()[-2]);
  a = transposeA ? permute(a, swapped) : a;
  b = transposeB ? permute(b, swapped) : b;
  Value value = create<core::ContractOp>(full, a, b);
  return reshape(cast(value, result), shape);
}

Value GraphBuilder::remap(ArrayRef<int64_t> shape, ArrayRef<Source> sources,
                          ArrayRef<Lookup> lookups) {
  MLIRContext *context = getContext();
  SmallVector<Value> tensors;
  SmallVector<AffineMap> maps;
  SmallVector<IntegerSet> guards;
  for (const Source &source : sources) {
    if (isEmpty(source.tensor)) {
      continue;
    }
    tensors.push_back(source.tensor);
    maps.push_back(
        AffineMap::get(shape.size(), lookups.size(), source.index, context));
    guards.push_back(source.guard.get(context, shape.size(), lookups.size()));
    if (source.guard.alwaysHolds()) {
      break;
    }
  }
  if (tensors.empty() || countElements(shape) == 0) {
    return zeros(shape, getElementType(sources[0].tensor));
  }
  guards.back() = Guard().get(context, shape.size(), lookups.size());
  if (tensors.size() == 1 && lookups.empty() && getShape(tensors[0]) == shape &&
      llvm::all_of(llvm::seq(shape.size()), [&](size_t axis) {
        return shape[axis] == 1 ||
               maps[0].getResult(axis) == builder.getAffineDimExpr(axis);
      })) {
    return tensors[0];
  }
  SmallVector<Value> indices;
  SmallVector<AffineMap> indexMaps;
  Shape limits;
  for (const Lookup &lookup : lookups) {
    Type type = getElementType(lookup.tensor);
    indices.push_back(type.isFloat() || type.isInteger(1)
                          ? cast(lookup.tensor, getI32())
                          : lookup.tensor);
    indexMaps.push_back(AffineMap::get(shape.size(), 0, lookup.index, context));
    limits.push_back(lookup.limit);
  }
  Type type = RankedTensorType::get(shape, getElementType(tensors[0]));
  return create<core::RemapOp>(type, tensors, maps, guards, indices, indexMaps,
                               limits);
}

Value GraphBuilder::view(Value input, const View &view) {
  return remap(view.shape,
               Source{input, llvm::to_vector(view.map.getResults())});
}

Value GraphBuilder::reshape(Value input, ArrayRef<int64_t> shape) {
  return view(input, reshapeView(getContext(), getShape(input), shape));
}

Value GraphBuilder::permute(Value input, ArrayRef<int64_t> order) {
  return view(input, permuteView(getContext(), getShape(input), order));
}

Value GraphBuilder::broadcast(Value input, ArrayRef<int64_t> shape) {
  return view(input, broadcastView(getContext(), getShape(input), shape));
}

Value GraphBuilder::slice(Value input, int64_t axis, int64_t begin,
                          int64_t length) {
  Shape shape(getShape(input));
  shape[axis] = length;
  Source source{input, getDims(shape.size())};
  source.index[axis] = source.index[axis] + begin;
  return remap(shape, source);
}

Value GraphBuilder::concat(ValueRange inputs, int64_t axis) {
  // More inputs than one kernel has room for are joined as a tree.
  if (inputs.size() > kMaxPieces) {
    SmallVector<Value> groups;
    for (; !inputs.empty();
         inputs = inputs.drop_front(std::min(kMaxPieces, inputs.size()))) {
      groups.push_back(concat(inputs.take_front(kMaxPieces), axis));
    }
    return concat(groups, axis);
  }
  Shape shape(getShape(inputs.front()));
  shape[axis] = 0;
  SmallVector<Source> sources;
  for (Value input : inputs) {
    Source &source = sources.emplace_back(Source{input, getDims(shape.size())});
    AffineExpr position = source.index[axis] = source.index[axis] - shape[axis];
    shape[axis] += getShape(input)[axis];
    if (sources.size() < inputs.size()) {
      source.guard.requireNonNegative(getShape(input)[axis] - 1 - position);
    }
  }
  return remap(shape, sources);
}

Value GraphBuilder::along(Value vector, int64_t axis, int64_t rank) {
  Shape shape(rank, 1);
  shape[axis] = countElements(getShape(vector));
  return reshape(vector, shape);
}

} // namespace mlir::tt
