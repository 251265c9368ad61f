#include "compiler/Dialect/Core/Formula.h"

#include <cmath>
#include <numbers>

namespace mlir::tt {

static Type getIntegerType(Type beside, unsigned width, bool isSigned) {
  return IntegerType::get(beside.getContext(), width,
                          isSigned ? IntegerType::Signless
                                   : IntegerType::Unsigned);
}

Formula Formula::toInteger(unsigned width, bool isSigned) const {
  return to(getIntegerType(getType(), width, isSigned));
}

Formula Formula::as(Type type) const {
  // Between integers a cast keeps the bits too.
  return type == getType() || (type.isInteger() && getType().isInteger())
             ? to(type)
             : with(builder->bitcast(value, type));
}

Formula Formula::asInteger(bool isSigned) const {
  return as(getIntegerType(getType(), getWidth(), isSigned));
}

Formula Formula::hasSignBit() const {
  return to(widen(getType())).asInteger(/*isSigned=*/true) < 0;
}

Formula Formula::withSignOf(Formula other) const {
  Formula size = abs();
  return size.unless(other.hasSignBit(), -size);
}

/// Interpolates at Chebyshev's points, and sums by Clenshaw's recurrence.
Formula approximate(Formula x, double low, double high,
                    function_ref<long double(long double)> function) {
  constexpr int kPoints = 64;
  std::array<long double, kPoints> terms = {};
  for (int point = 0; point < kPoints; ++point) {
    long double angle =
        std::numbers::pi_v<long double> * (point + 0.5L) / kPoints;
    long double value =
        function(low + (std::cos(angle) + 1) / 2 * (high - low));
    for (int k = 0; k < kPoints; ++k) {
      terms[k] += value * std::cos(k * angle) * (k == 0 ? 1 : 2) / kPoints;
    }
  }
  long double negligible =
      std::abs(terms[0]) *
      std::ldexp(0.25L, -static_cast<int>(
                            cast<FloatType>(x.getType()).getFPMantissaWidth()));
  int last = kPoints - 1;
  while (last > 2 && std::abs(terms[last]) < negligible) {
    --last;
  }
  auto term = [&](int k) { return x.with(static_cast<double>(terms[k])); };
  Formula twice = (x - (low + high) / 2) * (4 / (high - low));
  Formula after = term(last);
  Formula sum = twice * after + term(last - 1);
  for (int k = last - 2; k > 0; --k) {
    after = std::exchange(sum, twice * sum - after + term(k));
  }
  return twice * sum * 0.5 - after + term(0);
}

std::pair<Formula, Formula> splitMantissa(Formula x) {
  int64_t dropped = x.getWidth() == 64 ? 27 : 12;
  Formula high = (x.asInteger(/*isSigned=*/true) & -(int64_t{1} << dropped))
                     .as(x.getType());
  return {high, x - high};
}

WordPair buildThreefry(WordPair key, WordPair counter) {
  constexpr int kRotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  std::array keys = {key[0], key[1], key[0] ^ key[1] ^ 0x1BD11BDA};
  Formula x = counter[0] + keys[0];
  Formula y = counter[1] + keys[1];
  for (int round = 0; round < 20; ++round) {
    int bits = kRotations[round % 8];
    x = x + y;
    y = ((y << bits) | (y >> (32 - bits))) ^ x;
    if (round % 4 == 3) {
      int injection = round / 4 + 1;
      x = x + keys[injection % 3];
      y = y + (keys[(injection + 1) % 3] + injection);
    }
  }
  return {x, y};
}

Formula buildUniform(GraphBuilder &b, ArrayRef<int64_t> shape, uint32_t seed) {
  Type word = b.getBuilder().getIntegerType(32, /*isSigned=*/false);
  Formula zero(b, b.scalar(0, word));
  // An element counts by its row and its column, so neither list is long.
  Shape rows(shape);
  int64_t columns = shape.empty() ? 1 : std::exchange(rows.back(), 1);
  Formula bits = buildThreefry(
      {zero.with(seed), zero},
      {zero.with(b.iota(rows, word)), zero.with(b.iota(columns, word))})[0];
  Formula uniform = (bits >> 8).to(b.getBuilder().getF32Type()) * 0x1p-24;
  return uniform.with(b.reshape(uniform, shape));
}

} // namespace mlir::tt
