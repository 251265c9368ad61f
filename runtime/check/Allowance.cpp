#include "runtime/check/Allowance.h"

#include "runtime/tensor/ElementReader.h"

#include <cmath>
#include <cstring>

namespace tilewright {
namespace {

enum Kind : uint8_t {
  kFinite = 1,
  kNan = 2,
  kPlusInfinity = 4,
  kMinusInfinity = 8,
  kAnything = 15
};

Kind kindOf(double value) {
  if (std::isinf(value)) {
    return value > 0 ? kPlusInfinity : kMinusInfinity;
  }
  return std::isnan(value) ? kNan : kFinite;
}

/// Doubles cannot tell the largest integers apart.
bool haveSameBytes(const Tensor &a, const Tensor &b, size_t position) {
  size_t size = elementSize(a.type());
  return a.type() == b.type() &&
         std::memcmp(&a.bytes()[position * size], &b.bytes()[position * size],
                     size) == 0;
}

/// Counts mismatches, and keeps the positions of the worst.
class Mismatches {
public:
  void add(size_t position, double error) {
    constexpr size_t kWorstKept = 5;
    ++count;
    std::pair entry(std::isnan(error) ? -HUGE_VAL : -error, position);
    worst.insert(std::ranges::upper_bound(worst, entry), entry);
    worst.resize(std::min(worst.size(), kWorstKept));
  }

  Comparison summarize(const Tensor &actual, const Tensor &reference) const {
    Comparison result;
    result.mismatches = count;
    for (auto [error, position] : worst) {
      result.worst.push_back(position);
    }
    if (count > 0) {
      result.relativeError = compare(actual, reference, {}).relativeError;
    }
    return result;
  }

private:
  size_t count = 0;
  std::vector<std::pair<double, size_t>> worst;
};

/// Of the elements that are finite and not zero, to within a factor of two.
double medianMagnitude(const Tensor &tensor) {
  std::vector<size_t> binades(2048);
  size_t total = 0;
  ElementReader reader(tensor);
  for (size_t i = tensor.size(); i-- > 0;) {
    if (double value = reader.next(); value != 0 && std::isfinite(value)) {
      ++binades[std::bit_cast<uint64_t>(std::abs(value)) >> 52];
      ++total;
    }
  }
  uint64_t binade = 0;
  for (size_t seen = binades[0]; 2 * seen < total;) {
    seen += binades[++binade];
  }
  return std::bit_cast<double>((binade + 1) << 52);
}

} // namespace

Comparison compareWithin(const Tensor &actual, std::span<const Bounds> bounds) {
  const Tensor &first = bounds.front().centre;
  if (actual.type() == first.type() &&
      std::ranges::equal(actual.bytes(), first.bytes())) {
    return {};
  }
  bool floats = isFloat(actual.type());
  ElementReader results(actual);
  std::vector<ElementReader> centres;
  for (const Bounds &each : bounds) {
    centres.emplace_back(each.centre);
  }
  Mismatches mismatches;
  for (size_t i = 0, size = actual.size(); i < size; ++i) {
    double got = results.next();
    double error = 0;
    bool matches = false;
    for (size_t k = 0; k < bounds.size(); ++k) {
      std::span radii = bounds[k].radius.elements<double>();
      double radius = radii[radii.size() == 1 ? 0 : i];
      double want = centres[k].next();
      error = std::abs(got - want);
      if (!std::isfinite(radius)) {
        matches = true;
      } else if (!std::isfinite(got) || !std::isfinite(want)) {
        matches |= kindOf(got) == kindOf(want);
      } else if (!floats && radius == 0 && std::abs(want) >= 0x1p53) {
        matches |= haveSameBytes(actual, bounds[k].centre, i);
      } else {
        matches |= error <= radius + kDenormalError;
      }
    }
    if (!matches) {
      mismatches.add(i, error);
    }
  }
  return mismatches.summarize(actual, first);
}

Allowance::Allowance(Tensor exact, Tensor declared)
    : exact(std::move(exact)), declared(std::move(declared)),
      median(medianMagnitude(this->exact)), kinds(this->exact.size()) {
  // A function on the device may be a few last places from the CPU's.
  double floor = this->declared.type() == ElementType::F64 ? 0x1p-49 : 0x1p-20;
  allowed = {floor, floor};
  allow(this->exact, 0, 0);
  allow(this->declared, 3, 5);
}

void Allowance::admit(const Tensor &perturbed) {
  // Its errors are three times the device's already.
  allow(perturbed, 1, 2);
  ElementReader results(perturbed);
  ElementReader references(declared);
  for (uint8_t &kind : kinds) {
    Kind got = kindOf(results.next());
    Kind want = kindOf(references.next());
    // Fast-math lost a NaN or an infinity, and could have given anything.
    if (got != want && (want == kNan || got == kFinite)) {
      kind = kAnything;
    }
  }
}

void Allowance::allow(const Tensor &tensor, double factor, double worstFactor) {
  Loss loss = measure(tensor);
  allowed = {std::max(allowed.rootMeanSquare, factor * loss.rootMeanSquare),
             std::max(allowed.worst, worstFactor * loss.worst),
             std::max(allowed.wrongIntegers,
                      static_cast<size_t>(factor) * loss.wrongIntegers)};
  ElementReader reader(tensor);
  for (uint8_t &kind : kinds) {
    kind |= kindOf(reader.next());
  }
}

double Allowance::weigh(double got, double want) const {
  double error = std::abs(got - want) - kDenormalError;
  return std::isfinite(error) && error > 0 ? error / (std::abs(want) + median)
                                           : 0;
}

Allowance::Loss Allowance::measure(const Tensor &tensor) const {
  Loss loss;
  if (!isFloat(tensor.type())) {
    for (size_t i = 0; i < kinds.size(); ++i) {
      loss.wrongIntegers += !haveSameBytes(tensor, exact, i);
    }
    return loss;
  }
  ElementReader results(tensor);
  ElementReader references(exact);
  double squares = 0;
  for (size_t i = 0; i < kinds.size(); ++i) {
    double got = results.next();
    double error = weigh(got, references.next());
    squares += error * error;
    loss.worst = std::max(loss.worst, error);
  }
  loss.rootMeanSquare = std::sqrt(squares / std::max<double>(kinds.size(), 1));
  return loss;
}

std::optional<std::string> Allowance::judge(const Tensor &actual) const {
  Loss loss = measure(actual);
  bool isSpread = loss.rootMeanSquare > allowed.rootMeanSquare;
  bool hasWrongIntegers = loss.wrongIntegers > allowed.wrongIntegers;
  double limit = isSpread ? allowed.rootMeanSquare : allowed.worst;

  Mismatches mismatches;
  ElementReader results(actual);
  ElementReader references(exact);
  for (size_t i = 0; i < kinds.size(); ++i) {
    double got = results.next();
    double want = references.next();
    if (!isFloat(actual.type())) {
      if (hasWrongIntegers && !haveSameBytes(actual, exact, i)) {
        mismatches.add(i, std::abs(got - want));
      }
    } else if (!(kinds[i] & kindOf(got))) {
      mismatches.add(i, HUGE_VAL);
    } else if (double error = weigh(got, want); error > limit) {
      mismatches.add(i, error);
    }
  }
  Comparison comparison = mismatches.summarize(actual, exact);
  if (comparison.mismatches == 0) {
    return std::nullopt;
  }
  std::string text = describeMismatch(comparison, actual, exact);
  if (isSpread) {
    text += fmt::format("\n  the typical element is off by {:.2g} of its size, "
                        "and rounding explains {:.2g}",
                        loss.rootMeanSquare, allowed.rootMeanSquare);
  }
  return text;
}

size_t Allowance::countMeaningless() const {
  return std::ranges::count_if(
      kinds, [](uint8_t kind) { return kind == kNan || kind == kAnything; });
}

} // namespace tilewright
