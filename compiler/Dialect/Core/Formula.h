#pragma once

#include "compiler/Dialect/Core/GraphBuilder.h"

namespace mlir::tt {

/// A tensor with operators, so that elementwise code reads as a formula. A
/// number beside it takes its element type.
class Formula {
public:
  Formula(GraphBuilder &builder, Value value)
      : builder(&builder), value(value) {}

  operator Value() const { return value; }
  GraphBuilder &getBuilder() const { return *builder; }
  Type getType() const { return getElementType(value); }
  unsigned getWidth() const { return getType().getIntOrFloatBitWidth(); }

  /// Another tensor, or a number, for use with this one.
  Formula with(Value other) const { return {*builder, other}; }
  Formula with(double number) const {
    return with(builder->scalar(number, getType()));
  }
  /// It wraps, where a double would round or saturate.
  Formula with(std::integral auto number) const {
    return with(builder->scalar(
        builder->getBuilder().getI64IntegerAttr(static_cast<int64_t>(number)),
        getType()));
  }

  Formula apply(Fn fn, auto... rest) const {
    return with(builder->apply(fn, value, Value(with(rest))...));
  }
  Formula equals(auto other) const { return apply(Fn::Eq, other); }
  Formula differs(auto other) const { return apply(Fn::Ne, other); }
  Formula isNan() const { return differs(*this); }
  Formula abs() const { return apply(Fn::Abs); }
  Formula max(auto other) const { return apply(Fn::Maximum, other); }
  Formula min(auto other) const { return apply(Fn::Minimum, other); }

  /// `other` where the condition holds, and elsewhere this.
  Formula unless(Value condition, auto other) const {
    return with(
        builder->apply(Fn::Where, condition, Value(with(other)), value));
  }

  Formula to(Type type) const { return with(builder->cast(value, type)); }
  Formula toInteger(unsigned width, bool isSigned) const;
  /// The same bits, as a type of the same width.
  Formula as(Type type) const;
  Formula asInteger(bool isSigned) const;

  /// Of a float: whether its sign bit is set; and this with `other`'s sign.
  Formula hasSignBit() const;
  Formula withSignOf(Formula other) const;

private:
  GraphBuilder *builder;
  Value value;
};

#define TW_FORMULA_OPERATOR(symbol, fn)                                        \
  Formula operator symbol(std::same_as<Formula> auto x, auto y) {              \
    return x.apply(Fn::fn, y);                                                 \
  }                                                                            \
  template <typename Number>                                                   \
    requires std::is_arithmetic_v<Number>                                      \
  Formula operator symbol(Number x, Formula y) {                               \
    return y.with(x).apply(Fn::fn, y);                                         \
  }
TW_FORMULA_OPERATOR(+, Add)
TW_FORMULA_OPERATOR(-, Subtract)
TW_FORMULA_OPERATOR(*, Multiply)
TW_FORMULA_OPERATOR(/, Div)
TW_FORMULA_OPERATOR(<, Lt)
TW_FORMULA_OPERATOR(<=, Le)
TW_FORMULA_OPERATOR(>, Gt)
TW_FORMULA_OPERATOR(>=, Ge)
TW_FORMULA_OPERATOR(&, BitwiseAnd)
TW_FORMULA_OPERATOR(|, BitwiseOr)
TW_FORMULA_OPERATOR(^, BitwiseXor)
TW_FORMULA_OPERATOR(<<, LogicalLeftShift)
TW_FORMULA_OPERATOR(>>, LogicalRightShift)
TW_FORMULA_OPERATOR(&&, LogicalAnd)
TW_FORMULA_OPERATOR(||, LogicalOr)
#undef TW_FORMULA_OPERATOR

inline Formula operator-(Formula x) { return x.apply(Fn::Neg); }
inline Formula operator!(Formula x) { return x.apply(Fn::LogicalNot); }

/// A polynomial in `x` that is `function` from `low` to `high`, as nearly as
/// the type of `x` can tell. The function must be smooth and of one magnitude.
Formula approximate(Formula x, double low, double high,
                    function_ref<long double(long double)> function);

/// Two floats whose sum is `x`, and whose squares and product are exact, but
/// for the last bit of an f64's low square.
std::pair<Formula, Formula> splitMantissa(Formula x);

/// The Threefry-2x32 generator: two random words from a key and a counter, all
/// in ui32.
using WordPair = std::array<Formula, 2>;
WordPair buildThreefry(WordPair key, WordPair counter);

/// Random f32 values from 0 to below 1, which the seed decides.
Formula buildUniform(GraphBuilder &b, ArrayRef<int64_t> shape, uint32_t seed);

} // namespace mlir::tt
