// Judging a result against a reference, element by element.
#pragma once

#include "runtime/public/Checks.h"
#include "runtime/tensor/Tensor.h"

namespace tilewright {

/// The least normal f32. The device may take anything smaller as zero.
constexpr double kDenormalError = 0x1p-126;

/// An element may be off by the sum of these three terms.
struct ErrorLimit {
  double absolute = 0;
  /// Times the magnitude of its reference.
  double relative = 0;
  /// Times the reference's typical magnitude. A sum that cancels is small, but
  /// its rounding error is as large as that of its neighbours.
  double ofTypical = 0;
};

struct Comparison {
  size_t mismatches = 0;
  /// The positions of a few mismatches, the worst first.
  std::vector<size_t> worst;
  /// The norm of the difference over that of the reference. Infinite if a NaN
  /// or an infinity is a mismatch.
  double relativeError = 0;
  /// The same, over the elements that are finite in both.
  double finiteError = 0;
  /// Pearson's, over those too.
  double correlation = 1;
};

/// The tensors have as many elements. Two of integers must be equal. A NaN
/// matches only a NaN, and an infinity only one of its sign.
Comparison compare(const Tensor &actual, const Tensor &reference,
                   const ErrorLimit &tolerance);

/// A few lines on how many elements differ, and on the worst.
std::string describeMismatch(const Comparison &comparison, const Tensor &actual,
                             const Tensor &reference);

} // namespace tilewright
