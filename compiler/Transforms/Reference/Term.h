// Formulas over tensors, which build core ops as they are written.
#pragma once

#include "compiler/Dialect/Core/GraphBuilder.h"

namespace mlir::tt::core {

/// A tensor with operators. One with no value stands for zero in a sum.
struct Term {
  using Operand = GraphBuilder::Operand;

  explicit operator bool() const { return static_cast<bool>(value); }
  operator Operand() const { return value; }

  Term apply(Fn fn, auto... rest) const {
    return {b, b->apply(fn, value, rest...)};
  }
  Term to(Type type) const { return {b, b->cast(value, type)}; }
  Term wide() const { return to(b->getBuilder().getF64Type()); }
  Term abs() const { return apply(Fn::Abs); }
  Term isFinite() const { return abs().apply(Fn::Lt, HUGE_VAL); }
  Term isNan() const { return apply(Fn::Ne, value); }
  /// `other` where the condition holds, and elsewhere this.
  Term unless(Term condition, Operand other) const {
    return condition.apply(Fn::Where, other, value);
  }

  Term operator+(Term other) const {
    if (!value || !other) {
      return value ? *this : other;
    }
    return apply(Fn::Add, other);
  }
  Term operator-(Operand other) const { return apply(Fn::Subtract, other); }
  Term operator*(Operand other) const { return apply(Fn::Multiply, other); }

  GraphBuilder *b = nullptr;
  Value value = {};
};

inline bool holdsFloats(Value value) { return getElementType(value).isFloat(); }

/// A copy of `op` before it, on other operands, with its floats in `type`.
ResultRange retype(GraphBuilder &b, Operation *op, ValueRange operands,
                   Type type);

/// The same in a type whose roundings are negligible beside those of `op`.
ResultRange evaluateFinely(GraphBuilder &b, Operation *op, ValueRange operands);

} // namespace mlir::tt::core
