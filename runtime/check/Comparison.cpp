#include "runtime/check/Comparison.h"

#include "runtime/tensor/ElementReader.h"

#include <algorithm>
#include <cmath>

namespace tilewright {
namespace {

/// The root mean square, without zeros and without what is far above the
/// median, so that a mask of -1e30 does not excuse every error beside it.
double typicalMagnitude(const Tensor &tensor) {
  constexpr int kOutlierBinades = 10;
  constexpr int kBinades = 2048;
  std::vector<size_t> counts(kBinades);
  std::vector<double> squares(kBinades);
  size_t total = 0;
  ElementReader reader(tensor);
  for (size_t i = tensor.size(); i-- > 0;) {
    if (double value = reader.next(); value != 0 && std::abs(value) < 1e38) {
      size_t binade = std::bit_cast<uint64_t>(std::abs(value)) >> 52;
      ++counts[binade];
      squares[binade] += value * value;
      ++total;
    }
  }
  size_t count = 0;
  double sum = 0;
  for (int binade = 0, above = 0; binade < kBinades && above <= kOutlierBinades;
       ++binade) {
    count += counts[binade];
    sum += squares[binade];
    above += 2 * count >= total;
  }
  return count ? std::sqrt(sum / count) : 0;
}

/// Sums over pairs of elements, taken from the first pair to stay accurate.
class Correlation {
public:
  void add(double x, double y) {
    if (count++ == 0) {
      firstX = x;
      firstY = y;
    }
    x -= firstX;
    y -= firstY;
    sumX += x;
    sumY += y;
    sumXX += x * x;
    sumYY += y * y;
    sumXY += x * y;
  }

  /// Constant data has no correlation, so it scores by being equal.
  double value(bool equal) const {
    double spread = std::sqrt(count * sumXX - sumX * sumX) *
                    std::sqrt(count * sumYY - sumY * sumY);
    return spread > 0 ? (count * sumXY - sumX * sumY) / spread : equal;
  }

private:
  double count = 0, firstX = 0, firstY = 0;
  double sumX = 0, sumY = 0, sumXX = 0, sumYY = 0, sumXY = 0;
};

} // namespace

Comparison compare(const Tensor &actual, const Tensor &reference,
                   const ErrorLimit &tolerance) {
  constexpr size_t kWorstKept = 5;
  bool exact = !isFloat(actual.type()) && !isFloat(reference.type());
  double floor = tolerance.absolute;
  if (!exact && tolerance.ofTypical > 0) {
    floor += tolerance.ofTypical * typicalMagnitude(reference);
  }

  Comparison result;
  std::vector<std::pair<double, size_t>> worst;
  Correlation correlation;
  bool othersMatch = true;
  double errorSquares = 0;
  double referenceSquares = 0;
  ElementReader actualReader(actual);
  ElementReader referenceReader(reference);
  for (size_t i = 0, size = reference.size(); i < size; ++i) {
    double got = actualReader.next();
    double want = referenceReader.next();
    double error = std::abs(got - want);
    bool matches;
    if (std::isfinite(got) && std::isfinite(want)) {
      // Doubles cannot tell the largest integers apart.
      matches = exact ? got == want && (std::abs(want) < 0x1p53 ||
                                        formatElement(actual, i) ==
                                            formatElement(reference, i))
                      : error <= floor + tolerance.relative * std::abs(want);
      correlation.add(got, want);
      referenceSquares += want * want;
      errorSquares += error * error;
    } else {
      matches = std::isnan(want) ? std::isnan(got) : got == want;
      error = matches ? 0 : INFINITY;
      othersMatch &= matches;
    }
    if (matches) {
      continue;
    }
    ++result.mismatches;
    if (worst.size() < kWorstKept || -error < worst.back().first) {
      std::pair entry(-error, i);
      worst.insert(std::ranges::upper_bound(worst, entry), entry);
      worst.resize(std::min(worst.size(), kWorstKept));
    }
  }
  for (auto [error, position] : worst) {
    result.worst.push_back(position);
  }
  result.finiteError =
      errorSquares == 0 ? 0 : std::sqrt(errorSquares / referenceSquares);
  result.relativeError = othersMatch ? result.finiteError : INFINITY;
  result.correlation = correlation.value(result.mismatches == 0);
  return result;
}

std::string describeMismatch(const Comparison &comparison, const Tensor &actual,
                             const Tensor &reference) {
  std::string text = fmt::format(
      "{} of {} elements differ (relative error {:.3g}); the worst:",
      comparison.mismatches, reference.size(), comparison.relativeError);
  for (size_t position : comparison.worst) {
    text += fmt::format(
        "\n  {} is {}, expected {}", formatIndex(actual.shape(), position),
        formatElement(actual, position), formatElement(reference, position));
  }
  return text;
}

TensorSummary summarize(const Tensor &tensor) {
  TensorSummary summary = {INFINITY, -INFINITY};
  ElementReader reader(tensor);
  for (size_t i = tensor.size(); i-- > 0;) {
    if (double value = reader.next(); std::isfinite(value)) {
      summary.min = std::min(summary.min, value);
      summary.max = std::max(summary.max, value);
      summary.mean += value;
    } else {
      ++summary.nonFinite;
    }
  }
  size_t finite = tensor.size() - summary.nonFinite;
  if (finite == 0) {
    return {.nonFinite = summary.nonFinite};
  }
  summary.mean /= finite;
  return summary;
}

} // namespace tilewright
