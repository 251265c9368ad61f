// Finds formulas in TTIR, whatever broadcasts and conversions lie between their
// ops.

#pragma once

#include "compiler/Import/StableHLO/TTIRBuilder.h"

namespace mlir::tt::stablehlo {

/// A tensor, as seen from an op that is computed from it: the root.
struct Placed {
  static Placed asRoot(Value value);

  /// Looks through broadcasts, permutations, reshapes that only move axes of
  /// length 1, and float conversions: those that round too if `passed` is
  /// given, which gains the ops.
  Placed peel(SmallVectorImpl<Operation *> *passed = nullptr) const;
  /// The op that gives it, if that is the TTIR op of this name.
  Operation *getOp(StringRef name) const;
  /// The root's axis along which it counts from 0, if it does.
  std::optional<int64_t> getCountedAxis() const;
  /// It with the root's axes, repeated to `shape`.
  Value build(TTIRBuilder &b, ArrayRef<int64_t> shape) const;

  bool operator==(const Placed &) const = default;

  Value value;
  /// For each axis, the root's; -1 for one of length 1.
  Axes axes;
};

/// What a pattern found.
struct Match {
  /// Whether nothing else uses the ops, so that replacing the root frees them,
  /// and none rounds more coarsely than the root, as a program may mean to.
  bool mayReplace(Operation *root) const;

  ArrayRef<int64_t> shape;
  std::map<StringRef, Placed> tensors = {};
  std::map<StringRef, double> numbers = {};
  /// The root's axis that the reductions are along.
  std::optional<int64_t> axis = {};
  SmallVector<Operation *> ops = {};
};

class Pattern {
public:
  /// A tensor of this number alone, as rounded to its type.
  Pattern(double number);

  /// Any tensor, and the same one wherever the name is repeated.
  static Pattern tensor(StringRef name);
  /// A tensor of any one number.
  static Pattern number(StringRef name);
  /// The result of a TTIR op, whose operands may be anything.
  static Pattern resultOf(StringRef op, StringRef name);
  /// An elementwise TTIR op.
  static Pattern op(StringRef name, std::vector<Pattern> operands);
  /// `sum` or `max` along one axis, and a sum over that axis's length.
  static Pattern reduction(StringRef name, Pattern input);
  static Pattern mean(const Pattern &input);

  /// The first of the two that matches.
  friend Pattern operator|(Pattern first, Pattern second);

  std::optional<Match> match(Value root) const;
  std::optional<Match> match(const Placed &place,
                             ArrayRef<int64_t> shape) const;

private:
  /// It may leave `Match` in any state if it fails.
  using Test = std::function<bool(const Placed &, Match &)>;
  explicit Pattern(Test test) : test(std::make_shared<Test>(std::move(test))) {}
  bool operator()(const Placed &place, Match &match) const {
    return (*test)(place, match);
  }

  std::shared_ptr<const Test> test;
};

Pattern operator+(Pattern x, Pattern y);
Pattern operator-(Pattern x, Pattern y);
Pattern operator*(Pattern x, Pattern y);
Pattern operator/(Pattern x, Pattern y);

/// Replaces a `dot_general` that ends an attention. Gives null for any other.
Value recognizeAttention(Operation *product);

} // namespace mlir::tt::stablehlo
