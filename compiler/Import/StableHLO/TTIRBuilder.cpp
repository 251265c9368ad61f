#include "compiler/Import/StableHLO/TTIRBuilder.h"

#include "compiler/Dialect/TTIR/TTIRDialect.h"

#include "mlir/Dialect/Traits.h"

namespace mlir::tt::stablehlo {

static Type reshaped(Value value, ArrayRef<int64_t> shape) {
  return RankedTensorType::get(shape, getElementType(value));
}

StringRef getReductionName(Fn combiner) {
  return combiner == Fn::Add        ? "sum"
         : combiner == Fn::Multiply ? "prod"
         : combiner == Fn::Maximum  ? "max"
                                    : "min";
}

void TTIRBuilder::inherit(Operation *op) {
  inheritAttributes(op, original);
  if (isCore(op) && !op->hasAttr(kOriginAttr)) {
    op->setAttr(kOriginAttr, builder.getStringAttr(ttir::kRemapName));
  }
}

Values TTIRBuilder::emitAll(StringRef name, TypeRange types,
                            ValueRange operands,
                            ArrayRef<NamedAttribute> attributes) {
  Operation *op =
      builder.create(original->getLoc(), builder.getStringAttr("ttir." + name),
                     operands, types, attributes);
  inherit(op);
  return op->getResults();
}

Value TTIRBuilder::constant(DenseElementsAttr value) {
  return emit("constant", value.getType(), {}, NamedAttribute("value", value));
}

Value TTIRBuilder::cast(Value value, Type type) {
  return getElementType(value) == type
             ? value
             : emit("typecast", RankedTensorType::get(getShape(value), type),
                    value);
}

Value TTIRBuilder::bitcast(Value value, Type type) {
  return emit("bitcast_convert", RankedTensorType::get(getShape(value), type),
              value);
}

Value TTIRBuilder::applyToList(Fn fn, ArrayRef<Operand> operands) {
  Shape shape;
  Type type;
  for (const Operand &operand : operands) {
    if (operand.tensor) {
      OpTrait::util::getBroadcastedShape(Shape(shape), getShape(operand.tensor),
                                         shape);
      type = getElementType(operand.tensor);
    }
  }
  auto values = llvm::map_to_vector(operands, [&](const Operand &operand) {
    return operand.tensor ? operand.tensor : scalar(operand.number, type);
  });
  bool tests = getPrimitive(fn).has(core::Primitive::Tests);
  return emit(stringifyFn(fn),
              RankedTensorType::get(shape, tests ? getI1() : type), values);
}

Value TTIRBuilder::reduce(Fn combiner, Value input, ArrayRef<int64_t> axes) {
  Shape shape = inferReduction(getShape(input), axes, /*keepAxes=*/true);
  if (getShape(input).equals(shape)) {
    return input;
  }
  return emit(getReductionName(combiner), reshaped(input, shape), input,
              {list("dim_arg", axes), flag("keep_dim", true)});
}

Value TTIRBuilder::reshape(Value input, ArrayRef<int64_t> shape) {
  return getShape(input) == shape ? input
                                  : emit("reshape", reshaped(input, shape),
                                         input, list("shape", shape));
}

Value TTIRBuilder::permute(Value input, ArrayRef<int64_t> order) {
  return llvm::is_sorted(order)
             ? input
             : emit("permute", reshaped(input, pick(getShape(input), order)),
                    input, list("permutation", order));
}

Value TTIRBuilder::broadcast(Value input, ArrayRef<int64_t> shape) {
  if (getShape(input) == shape) {
    return input;
  }
  Shape counts(shape);
  for (auto [count, length] :
       llvm::zip(llvm::reverse(counts), llvm::reverse(getShape(input)))) {
    count = length == 1 ? count : 1;
  }
  return emit("broadcast", reshaped(input, shape), input,
              list("broadcast_dimensions", counts));
}

Value TTIRBuilder::concat(ValueRange inputs, int64_t axis) {
  Shape shape(getShape(inputs.front()));
  for (Value input : inputs.drop_front()) {
    shape[axis] += getShape(input)[axis];
  }
  return emit("concat", reshaped(inputs.front(), shape), inputs,
              integer("dim", axis));
}

Value TTIRBuilder::pickEvery(Value input, int64_t axis, int64_t begin,
                             int64_t count, int64_t step) {
  Shape shape(getShape(input));
  if (std::exchange(shape[axis], count) == count) {
    return input;
  }
  return emit(
      "index", reshaped(input, shape), input,
      {integer("dim", axis), integer("begin", begin),
       integer("end", begin + std::max<int64_t>((count - 1) * step + 1, 0)),
       integer("step", step)});
}

Value TTIRBuilder::spread(Value input, ArrayRef<int64_t> targets,
                          ArrayRef<int64_t> shape) {
  if (targets.empty()) {
    return broadcast(input, shape);
  }
  Axes order = getOtherAxes(targets.size(), {});
  llvm::sort(order,
             [&](int64_t a, int64_t b) { return targets[a] < targets[b]; });
  Shape placed(shape.size(), 1);
  for (auto [target, length] : llvm::zip(targets, getShape(input))) {
    placed[target] = length;
  }
  return broadcast(reshape(permute(input, order), placed), shape);
}

Value TTIRBuilder::count(ArrayRef<int64_t> shape, int64_t axis, Type type) {
  return emit("arange", RankedTensorType::get(shape, type), {},
              {integer("start", 0), integer("end", shape[axis]),
               integer("step", 1), integer("arange_dimension", axis)});
}

Value TTIRBuilder::take(Value input, Value positions, int64_t axis) {
  return emit("gather", reshaped(input, getShape(positions)),
              {input, positions}, integer("dim", axis));
}

Value TTIRBuilder::toCondition(Value tensor) {
  return tensor::ExtractOp::create(builder, original->getLoc(),
                                   reshape(tensor, {}), ValueRange());
}

Values TTIRBuilder::loop(ValueRange state,
                         function_ref<Value(ValueRange)> goesOn,
                         function_ref<Values(ValueRange)> step) {
  // The callbacks are given this builder, which then points into their block.
  return scf::WhileOp::create(
             builder, original->getLoc(), state.getTypes(), state,
             [&](OpBuilder &, Location loc, ValueRange now) {
               Value condition = toCondition(goesOn(now));
               scf::ConditionOp::create(builder, loc, condition, now);
             },
             [&](OpBuilder &, Location loc, ValueRange now) {
               Values next = step(now);
               scf::YieldOp::create(builder, loc, next);
             })
      .getResults();
}

TypedAttr findSplat(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || !ttir::isTTIR(op)) {
    return nullptr;
  }
  bool converts = op->getName().stripDialect() == "typecast";
  if (converts || op->hasTrait<ttir::ViewLike>()) {
    TypedAttr element = findSplat(op->getOperand(0));
    return element ? castScalar(element, getElementType(value)) : nullptr;
  }
  auto splat = op->getAttrOfType<SplatElementsAttr>("value");
  return splat ? castScalar(cast<TypedAttr>(splat.getSplatValue<Attribute>()),
                            getElementType(value))
               : nullptr;
}

} // namespace mlir::tt::stablehlo
