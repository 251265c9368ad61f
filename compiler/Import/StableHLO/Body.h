#pragma once

#include "compiler/Import/StableHLO/Rules.h"

namespace mlir::tt::stablehlo {

/// The function of scalars in a region of a reduction, a scatter or a sort. The
/// device has no scalars, so it is applied to whole tensors.
class Body {
public:
  /// Checks that it takes and gives scalars of these element types.
  static FailureOr<Body> read(Op op, unsigned region, ArrayRef<Type> arguments,
                              ArrayRef<Type> results);
  /// The same for one that combines two of each of `count` values. It may take
  /// wider types than the op's operands have.
  static FailureOr<Body> readCombiner(Op op, unsigned region, unsigned count);

  Type getResultType(unsigned result) const;

  /// The arguments broadcast, and the results have the first one's shape.
  Values apply(TTIRBuilder &b, ValueRange arguments) const;
  Values apply(TTIRBuilder &b, ValueRange left, ValueRange right) const;
  /// The same for one value that the body computes.
  Value evaluate(TTIRBuilder &b, ValueRange arguments, Value wanted) const;

  /// A value as text, as in `select(GT(0,1),0,1)`, where an argument is its
  /// number. Two values that are spelt alike are equal. With `partner`, each
  /// argument's number is xored with that.
  std::string spell(Value value, unsigned partner = 0) const;
  Value getResult(unsigned result) const;
  /// Of a comparator: 0 if a value depends on the first side's elements alone,
  /// and 1 if on the second's.
  std::optional<unsigned> findSide(Value value) const;

  /// The primitive that gives a combiner's result from that pair of arguments
  /// alone, if TTIR can reduce by it.
  std::optional<Fn> findCombiner(unsigned result) const;

private:
  explicit Body(Block *block) : block(block) {}

  Block *block;
};

/// Whether `value` is known to leave any other as it is, under a combiner.
bool isIdentity(Fn combiner, Value value);

} // namespace mlir::tt::stablehlo
