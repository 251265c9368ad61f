#pragma once

#include "compiler/Dialect/Core/Formula.h"

namespace mlir::tt::stablehlo {

using Values = SmallVector<Value, 2>;

/// Builds the TTIR ops that replace one op. Only a move that TTIR has no name
/// for becomes a `remap`.
class TTIRBuilder final : public GraphBuilder {
public:
  using GraphBuilder::constant;
  using GraphBuilder::GraphBuilder;

  /// `name` is an op's without `ttir.`.
  Values emitAll(StringRef name, TypeRange types, ValueRange operands,
                 ArrayRef<NamedAttribute> attributes = {});
  Value emit(StringRef name, Type type, ValueRange operands,
             ArrayRef<NamedAttribute> attributes = {}) {
    return emitAll(name, type, operands, attributes).front();
  }
  /// An op whose result has its operand's type.
  Value emit(StringRef name, Value operand,
             ArrayRef<NamedAttribute> attributes = {}) {
    return emit(name, operand.getType(), operand, attributes);
  }

  NamedAttribute list(StringRef name, ArrayRef<int64_t> values) {
    return {name, builder.getDenseI64ArrayAttr(values)};
  }
  NamedAttribute integer(StringRef name, int64_t value) {
    return {name, builder.getI64IntegerAttr(value)};
  }
  NamedAttribute number(StringRef name, double value) {
    return {name, builder.getF64FloatAttr(value)};
  }
  NamedAttribute flag(StringRef name, bool value) {
    return {name, builder.getBoolAttr(value)};
  }
  NamedAttribute text(StringRef name, StringRef value) {
    return {name, builder.getStringAttr(value)};
  }
  /// For an op with optional operands: a 1 for each operand that is there.
  NamedAttribute present(ArrayRef<int32_t> operands) {
    return {"operandSegmentSizes", builder.getDenseI32ArrayAttr(operands)};
  }

  Formula operator()(Value value) { return {*this, value}; }

  Value constant(DenseElementsAttr value) override;
  Value cast(Value value, Type type) override;
  Value bitcast(Value value, Type type) override;
  Value applyToList(Fn fn, ArrayRef<Operand> operands) override;
  Value reduce(Fn combiner, Value input, ArrayRef<int64_t> axes) override;
  Value reshape(Value input, ArrayRef<int64_t> shape) override;
  Value permute(Value input, ArrayRef<int64_t> order) override;
  Value broadcast(Value input, ArrayRef<int64_t> shape) override;
  Value concat(ValueRange inputs, int64_t axis) override;

  /// `count` elements along an axis, from `begin`, one every `step`.
  Value pickEvery(Value input, int64_t axis, int64_t begin, int64_t count,
                  int64_t step = 1);
  /// Puts axis `i` of the input at `targets[i]`, and repeats it to `shape`.
  Value spread(Value input, ArrayRef<int64_t> targets, ArrayRef<int64_t> shape);
  /// Each element's index along an axis.
  Value count(ArrayRef<int64_t> shape, int64_t axis, Type type);
  /// The elements that `positions` names along an axis.
  Value take(Value input, Value positions, int64_t axis);

  /// A loop on tensors, which runs while `goesOn` gives a true `tensor<i1>`.
  Values loop(ValueRange state, function_ref<Value(ValueRange)> goesOn,
              function_ref<Values(ValueRange)> step);
  /// The `i1` that control flow takes, from a tensor of one.
  Value toCondition(Value tensor);

  OpBuilder &getOpBuilder() { return builder; }

private:
  void inherit(Operation *op) override;
};

/// What TTIR calls a reduction by this primitive.
StringRef getReductionName(Fn combiner);

/// The one element that a TTIR value repeats, or null.
TypedAttr findSplat(Value value);

} // namespace mlir::tt::stablehlo
