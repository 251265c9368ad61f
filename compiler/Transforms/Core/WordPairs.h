#pragma once

#include "compiler/Dialect/Core/GraphBuilder.h"

namespace mlir::tt {

/// A tensor of 64-bit integers as two of i32. Anything else is just `low`.
struct Words {
  Value low;
  Value high = {};
};

/// Builds 64-bit integer arithmetic from 32-bit core ops.
class WordPairs {
public:
  WordPairs(GraphBuilder &b, bool isUnsigned) : b(b), isUnsigned(isUnsigned) {}

  /// What an elementwise op or a reduction gives for these operands.
  Words apply(Operation *op, ArrayRef<Words> operands);

  Words extend(Value low);
  /// The nearest i32.
  Value saturate(Words x);
  /// These round as `ttir.typecast` does, from and to f32.
  Value toFloat(Words x);
  Words fromFloat(Value x);

private:
  Value asUnsigned(Value x);
  Value asSigned(Value x) { return b.cast(x, b.getI32()); }
  /// A high word, in the type in which it is ordered.
  Value ordered(Value high) { return isUnsigned ? asUnsigned(high) : high; }
  Words constant(Value like, int64_t value);

  Words add(Words x, Words y);
  Words subtract(Words x, Words y);
  Words multiply(Words x, Words y);
  /// The quotient and the remainder.
  std::pair<Words, Words> divideUnsigned(Words x, Words y);
  /// `fn` is Div or Remainder.
  Words divide(Fn fn, Words x, Words y);
  Words select(Value condition, Words x, Words y);
  Value less(Words x, Words y);
  Value equal(Words x, Words y);
  Words shiftLeft(Words x, Value count);
  Words shiftRight(Words x, Value count, bool keepsSign);
  Words sum(Words x, ArrayRef<int64_t> axes);
  Words extreme(Fn reduction, Words x, ArrayRef<int64_t> axes);

  GraphBuilder &b;
  bool isUnsigned;
};

} // namespace mlir::tt
