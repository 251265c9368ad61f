// Formulas over tensors, which build core ops as they are written.
#pragma once

#include "compiler/Transforms/Decompose/GraphBuilder.h"

namespace mlir::tt::ttir {

/// A tensor with operators. One with no value stands for zero in a sum.
struct Term {
  using Operand = GraphBuilder::Operand;

  explicit operator bool() const { return static_cast<bool>(value); }
  operator Operand() const { return value; }

  template <typename Op, typename... Rest> Term apply(Rest... rest) const {
    return {b, b->apply<Op>(value, rest...)};
  }
  Term to(Type type) const { return {b, b->cast(value, type)}; }
  Term wide() const { return to(b->getBuilder().getF64Type()); }
  Term abs() const { return apply<AbsOp>(); }
  Term isFinite() const { return abs().apply<LtOp>(HUGE_VAL); }
  Term isNan() const { return apply<NeOp>(value); }
  /// `other` where the condition holds, and elsewhere this.
  Term unless(Term condition, Operand other) const {
    return condition.apply<WhereOp>(other, value);
  }

  Term operator+(Term other) const {
    if (!value || !other) {
      return value ? *this : other;
    }
    return apply<AddOp>(other);
  }
  Term operator-(Operand other) const { return apply<SubtractOp>(other); }
  Term operator*(Operand other) const { return apply<MultiplyOp>(other); }

  GraphBuilder *b = nullptr;
  Value value = {};
};

inline bool holdsFloats(Value value) { return getElementType(value).isFloat(); }

/// A copy of `op` before it, on other operands, with its floats in `type`.
ResultRange retype(GraphBuilder &b, Operation *op, ValueRange operands,
                   Type type);

/// The same in a type whose roundings are negligible beside those of `op`.
ResultRange evaluateFinely(GraphBuilder &b, Operation *op, ValueRange operands);

} // namespace mlir::tt::ttir
