#pragma once

#include "compiler/Dialect/Core/CoreOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tt::core {

/// The signless form of an element type, or a tensor of it with no encoding.
Type lowerType(Type type);

/// A constant of an element type, which may be signed or unsigned.
Value buildScalar(ImplicitLocOpBuilder &b, TypedAttr value);
Value buildScalar(ImplicitLocOpBuilder &b, double value, Type type);

/// `typecast` of one element.
Value buildCast(ImplicitLocOpBuilder &b, Value x, Type from, Type to);

/// What an op does to one element of each operand.
Value buildElement(ImplicitLocOpBuilder &b, ElementwiseOp op,
                   ValueRange arguments);

/// `a < b` for elements of `type`; false if either is NaN.
Value buildLess(ImplicitLocOpBuilder &b, Value lhs, Value rhs, Type type);

/// How a reduction, a scan or a scatter joins two elements.
Value buildCombined(ImplicitLocOpBuilder &b, Fn combiner, Value lhs, Value rhs,
                    Type type);

/// The state of one function's lowering. Values are those of core ops, unless
/// it says so.
struct Lowering {
  /// Gives a lowered element, from one of each input and of the destination.
  using Body = function_ref<Value(ImplicitLocOpBuilder &, ValueRange)>;

  /// A lowered tensor, and the map from loop indices to its own.
  struct Access {
    Value tensor;
    AffineMap map;
  };

  Value get(Value value) const { return values.lookup(value); }

  /// Reads past the remaps that only permute and broadcast.
  Access access(Value value, AffineMap map) const;

  /// A `linalg.generic`. The loops that `output` leaves out are reductions.
  Value generic(ArrayRef<Access> inputs, Access output, Body body);

  /// A `linalg.generic` that computes every element of a new tensor.
  Value tabulate(Type type, ArrayRef<Access> inputs, Body body);

  /// The index of a loop of the `linalg.generic` being built.
  static Value getLoopIndex(ImplicitLocOpBuilder &b, unsigned loop);

  ImplicitLocOpBuilder builder;
  IRMapping values = {};
};

/// Whether a `linalg.generic` can read the remap's source by the remap's map.
bool isProjection(RemapOp op);
Value lowerRemap(Lowering &lowering, RemapOp op);

/// Scans, sorts and scatters, as loops; no values for any other op.
SmallVector<Value> lowerSequential(Lowering &lowering, Operation *op);

} // namespace mlir::tt::core
