// The functions that TTIR lacks, from those that it has.

#include "compiler/Import/StableHLO/Rules.h"

#include <cmath>
#include <numbers>

namespace mlir::tt::stablehlo {

using std::numbers::ln2;
using std::numbers::pi;
constexpr long double kPi = std::numbers::pi_v<long double>;

static Formula exp(Formula x) { return x.apply(Fn::Exp); }
static Formula log(Formula x) { return x.apply(Fn::Log); }
static Formula log1p(Formula x) { return x.apply(Fn::Log1p); }
static Formula sqrt(Formula x) { return x.apply(Fn::Sqrt); }
static Formula isWhole(Formula x) { return x.equals(x.apply(Fn::Floor)); }

/// `e^x / 2`, which is finite for a little longer than `e^x` is.
static Formula halveExp(Formula x) {
  Formula root = exp(x * 0.5);
  return (exp(x) * 0.5).unless(x > 80, root * 0.5 * root);
}

static Formula cosh(Formula x) {
  Formula half = halveExp(x.abs());
  return half + 0.25 / half;
}

static Formula sinh(Formula x) {
  Formula grown = x.abs().apply(Fn::Expm1);
  return ((grown + grown / (grown + 1)) * 0.5)
      .unless(x.abs() > 20, halveExp(x.abs()))
      .withSignOf(x);
}

static Formula acosh(Formula x) {
  Formula past = x - 1;
  return log1p(past + sqrt(past * (x + 1)))
      .unless(x > 0x1p30, log(x) + ln2)
      .unless(x < 1, NAN);
}

static Formula atanh(Formula x) {
  Formula size = x.abs();
  return (log1p(size * 2 / (1 - size)) * 0.5)
      .unless(size > 1, NAN)
      .withSignOf(x);
}

/// A power of two gives a whole number.
static Formula log2(Formula x) {
  Formula near = log(x) * std::numbers::log2e;
  unsigned mantissa = cast<FloatType>(x.getType()).getFPMantissaWidth() - 1;
  Formula fraction = x.asInteger(/*isSigned=*/true)
                     << (x.getWidth() - mantissa);
  return near.unless(fraction.equals(0), near.apply(Fn::Round));
}

/// `erf_inv(x) / x`, where `w` is `-log(1 - x * x)`.
static long double findErfInvRatio(long double w) {
  long double x = std::sqrt(-std::expm1(-w));
  long double rest = std::exp(-w) / (1 + x);
  long double low = 0;
  long double high = 8;
  for (int step = 0; step < 80; ++step) {
    long double middle = (low + high) / 2;
    bool isBelow = x < 0.5 ? std::erf(middle) < x : std::erfc(middle) > rest;
    (isBelow ? low : high) = middle;
  }
  return low / x;
}

static Formula erfInv(Formula x) {
  Formula size = x.abs();
  Formula w = -log((1 - size) * (1 + size));
  Formula tail =
      approximate(sqrt(w), 2, x.getWidth() == 64 ? 6.1 : 4.1,
                  [](long double s) { return findErfInvRatio(s * s); });
  return (approximate(w, 0, 4, findErfInvRatio).unless(w > 4, tail) * x)
      .unless(size.equals(1), x * HUGE_VAL);
}

static Formula besselI1e(Formula x) {
  auto scaled = [](long double z) {
    if (z < 100) {
      return std::cyl_bessel_il(1, z) * std::exp(-z);
    }
    // The asymptotic series, where the function itself could overflow.
    long double term = 1;
    long double sum = 1;
    for (int k = 1; k < 20; ++k) {
      sum += term *= ((2 * k - 1) * (2 * k - 1) - 4) / (8 * k * z);
    }
    return sum / std::sqrt(2 * kPi * z);
  };
  Formula size = x.abs();
  auto near = [&](double low, double high) {
    return size * approximate(size, low, high,
                              [&](long double z) { return scaled(z) / z; });
  };
  Formula far = approximate(1 / size, 0, 0.125, [&](long double t) {
    return scaled(1 / t) / std::sqrt(t);
  });
  return near(0, 2)
      .unless(size > 2, near(2, 8))
      .unless(size > 8, far / sqrt(size))
      .withSignOf(x);
}

/// `pi * x`, less the nearest multiple of `pi`.
static Formula toHalfTurn(Formula x) { return (x - x.apply(Fn::Round)) * pi; }

/// The Bernoulli numbers B(2), B(4) and so on.
constexpr double kBernoulli[] = {1. / 6,  -1. / 30,     1. / 42, -1. / 30,
                                 5. / 66, -691. / 2730, 7. / 6,  -3617. / 510};

/// The sum of `weight(k) * B(2k) * t^k`, from k = 1.
static Formula sumBernoulli(Formula t, function_ref<double(int)> weight) {
  Formula sum = t.with(0);
  for (int k = t.getWidth() / 8; k > 0; --k) {
    sum = (sum + weight(k) * kBernoulli[k - 1]) * t;
  }
  return sum;
}

static Formula lgamma(Formula x) {
  Formula isLow = x < 0.5;
  Formula y = x.unless(isLow, 1 - x);
  // Dividing out the two zeros keeps the digits near them.
  auto overZeros = [&](double low, double high) {
    return (y - 1) * (y - 2) * approximate(y, low, high, [](long double z) {
             return std::lgamma(z) / ((z - 1) * (z - 2));
           });
  };
  Formula stirling = (y - 0.5) * (log(y) - 1) + (std::log(2 * pi) - 1) / 2 +
                     sumBernoulli(1 / (y * y), [](int k) {
                       return 0.5 / k / (2 * k - 1);
                     }) * y;
  Formula direct = overZeros(0.5, 2.5)
                       .unless(y > 2.5, overZeros(2.5, 10))
                       .unless(y > 10, stirling);
  Formula sine = toHalfTurn(x).apply(Fn::Sin).abs();
  return direct.unless(isLow, -log(sine * (1 / pi)) - direct)
      .unless(x.abs().equals(HUGE_VAL), HUGE_VAL);
}

/// The series converge where this has been added to the argument.
constexpr int kShift = 9;

static Formula digamma(Formula x) {
  Formula isLow = x < 0.5;
  Formula y = x.unless(isLow, 1 - x);
  Formula far = y + kShift;
  Formula sum = log(far) - 0.5 / far -
                sumBernoulli(1 / (far * far), [](int k) { return 0.5 / k; });
  for (int k = kShift - 1; k >= 0; --k) {
    sum = sum - 1 / (y + k);
  }
  Formula angle = toHalfTurn(x);
  return sum
      .unless(isLow, sum - pi * angle.apply(Fn::Cos) / angle.apply(Fn::Sin))
      .unless(x <= 0 && isWhole(x), NAN);
}

/// Hurwitz's function, by the formula of Euler and Maclaurin.
static Formula zeta(Formula s, Formula q) {
  Formula sum = q.apply(Fn::Pow, -s);
  for (int k = 1; k < kShift; ++k) {
    sum = sum + (q + k).apply(Fn::Pow, -s);
  }
  Formula far = q + kShift;
  Formula factor = s / far * 0.5;
  Formula tail = far / (s - 1) + 0.5;
  for (int k = 1; k <= std::ssize(kBernoulli); ++k) {
    tail = tail + factor * kBernoulli[k - 1];
    factor = factor * (s + (2 * k - 1)) * (s + 2 * k) /
             (far * far * ((2 * k + 1) * (2 * k + 2)));
  }
  Formula last = far.apply(Fn::Pow, -s);
  Formula isPole = q <= 0 && isWhole(q);
  return sum.unless(last.differs(0), sum + last * tail)
      .unless(s < 1 || (q <= 0 && !isWhole(s)), NAN)
      .unless(isPole, s.with(NAN).unless(isWhole(s * 0.5), HUGE_VAL))
      .unless(s.equals(1), HUGE_VAL);
}

static Formula polygamma(Formula n, Formula x) {
  Formula size = exp(lgamma(n + 1)) * zeta(n + 1, x);
  return size.unless(isWhole(n * 0.5), -size)
      .unless(n.equals(0), digamma(x))
      .unless(n < 0 || !isWhole(n), NAN);
}

std::optional<Formula> buildFunction(StringRef name, Formula x, Formula y) {
  static const llvm::StringMap<Formula (*)(Formula)> kUnary = {
      {"chlo.acosh", acosh},
      {"chlo.atanh", atanh},
      {"chlo.bessel_i1e", besselI1e},
      {"chlo.cosh", cosh},
      {"chlo.digamma", digamma},
      {"chlo.erf_inv", erfInv},
      {"chlo.lgamma", lgamma},
      {"chlo.sinh", sinh},
      {"log2", log2}};
  if (auto function = kUnary.lookup(name)) {
    return function(x);
  }
  return name == "chlo.zeta"        ? std::optional(zeta(x, y))
         : name == "chlo.polygamma" ? std::optional(polygamma(x, y))
                                    : std::nullopt;
}

} // namespace mlir::tt::stablehlo
