// The golden check's two rules: one for a dispatch, and one for a program.
#pragma once

#include "runtime/check/Comparison.h"

namespace tilewright {

/// What a result should be, and how far each element may be from that.
struct Bounds {
  Tensor centre;
  /// In f64, for each element or for all. NaN allows anything.
  Tensor radius;
};

/// An element is right if it is within any of the bounds.
Comparison compareWithin(const Tensor &actual, std::span<const Bounds> bounds);

/// How much a program's result may lose, by what the CPU loses on it.
class Allowance {
public:
  /// The same result with no rounding, and in the graph's declared types.
  Allowance(Tensor exact, Tensor declared);

  /// Also allows what one run with perturbed ops lost.
  void admit(const Tensor &perturbed);

  /// Says how `actual` is wrong, if it is.
  std::optional<std::string> judge(const Tensor &actual) const;

  /// The elements that should be NaN, or that may be anything.
  size_t countMeaningless() const;

private:
  /// An error counts in shares of its element's magnitude plus the median one,
  /// so that neither a mask nor a value near zero outweighs the others.
  struct Loss {
    double rootMeanSquare = 0;
    double worst = 0;
    size_t wrongIntegers = 0;
  };

  double weigh(double got, double want) const;
  Loss measure(const Tensor &tensor) const;
  void allow(const Tensor &tensor, double factor, double worstFactor);

  Tensor exact;
  Tensor declared;
  double median;
  Loss allowed;
  /// For each element, a set of what it may be: finite, NaN or an infinity.
  std::vector<uint8_t> kinds;
};

} // namespace tilewright
