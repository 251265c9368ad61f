// The library's float functions against <cmath> in double precision. Each test
// prints its worst errors, which docs/sfpu.md quotes.

#include "test/runtime/devices/simulator/sfpu/Harness.h"

#include <cfloat>
#include <numbers>

namespace tilewright::sfpu_test {
namespace {

TW_ON_EACH_BACKEND(Floats);

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

double floorRemainder(double a, double b) {
  double r = std::fmod(a, b);
  return r != 0 && (r < 0) != (b < 0) ? r + b : r;
}

struct Function {
  const char *name;
  /// The relative error allowed in f32. Zero means correctly rounded.
  double tolerance;
  double (*reference)(double, double);
};

#define FUNCTION(name, tolerance, ...)                                         \
  {#name, tolerance, [](double x, double y) -> double { return __VA_ARGS__; }}

const Function kUnary[] = {
    FUNCTION(exp, 1e-6, std::exp(x)),
    FUNCTION(expm1, 1e-6, std::expm1(x)),
    FUNCTION(log, 1e-6, std::log(x)),
    FUNCTION(log1p, 1e-6, std::log1p(x)),
    FUNCTION(sqrt, 1e-7, std::sqrt(x)),
    FUNCTION(rsqrt, 1e-6, 1 / std::sqrt(x)),
    FUNCTION(recip, 1e-6, 1 / x),
    FUNCTION(sigmoid, 1e-6, logistic(x)),
    FUNCTION(tanh, 1e-6, std::tanh(x)),
    FUNCTION(gelu, 1e-6, x / 2 * std::erfc(-x / std::numbers::sqrt2)),
    FUNCTION(gelu_tanh, 3e-5,
             x *logistic(std::sqrt(8 / std::numbers::pi) *
                         (x + 0.044715 * x * x * x))),
    FUNCTION(silu, 1e-6, x *logistic(x)),
    FUNCTION(erf, 1e-6, std::erf(x)),
    FUNCTION(sin, 1e-6, std::sin(x)),
    FUNCTION(cos, 1e-6, std::cos(x)),
    FUNCTION(floor, 0, std::floor(x)),
    FUNCTION(ceil, 0, std::ceil(x)),
    FUNCTION(round, 0, std::nearbyint(x)),
    FUNCTION(negative, 0, -x),
    FUNCTION(abs, 0, std::abs(x)),
    FUNCTION(relu, 0, x < 0 ? 0 : x),
    FUNCTION(sign, 0,
             x < 0   ? -1
             : x > 0 ? 1
                     : x),
};

const Function kBinary[] = {
    FUNCTION(add, 1e-7, x + y),
    FUNCTION(sub, 1e-7, x - y),
    FUNCTION(mul, 1e-7, x *y),
    FUNCTION(div, 1e-7, x / y),
    FUNCTION(pow, 3e-5, std::pow(x, y)),
    FUNCTION(remainder, 1e-7, floorRemainder(x, y)),
    FUNCTION(max, 0, x > y || std::isnan(x) ? x : y),
    FUNCTION(min, 0, x < y || std::isnan(x) ? x : y),
};

Words specialValues() {
  Words words;
  for (float x : {0.0f, 0.5f, 1.0f, 2.0f, 2.5f, 3.0f, 88.5f, 89.0f, 0x1p23f + 1,
                  0x1p24f, FLT_MIN, FLT_MAX, INFINITY, NAN}) {
    words.insert(words.end(), {bitsOf(x), bitsOf(-x)});
  }
  return words;
}

/// The SFPU reads denormals as zero, so they have no reference.
Words withoutDenormals(Words words) {
  for (uint32_t &word : words) {
    word = word & 0x7f800000 ? word : word & 0x80000000;
  }
  return words;
}

Words truncated(Words words) {
  for (uint32_t &word : words) {
    word &= 0xffff0000;
  }
  return words;
}

Words everyBf16() {
  Words words;
  for (uint32_t i = 0; i < 1 << 16; i++) {
    words.push_back(i << 16);
  }
  return withoutDenormals(words);
}

Words f32Samples() {
  // The floats nearest to multiples of pi/2 are the hardest for sin and cos.
  Words quarterTurns;
  for (int i = 0; i < 4096; i++) {
    quarterTurns.push_back(bitsOf(i * 15 * std::numbers::pi / 2));
  }
  return concat({specialValues(), quarterTurns, uniform(16384, -2, 2, 1),
                 uniform(16384, -20, 20, 2), uniform(8192, -100, 100, 3),
                 uniform(4096, -1e5, 1e5, 4),
                 withoutDenormals(randomBits(16384, 5))});
}

Call pairs(size_t count) {
  Call call;
  for (uint32_t a : specialValues()) {
    for (uint32_t b : specialValues()) {
      call.a.push_back(a);
      call.b.push_back(b);
    }
  }
  call.a =
      concat({call.a, uniform(count, -4, 20, 1), uniform(count, .9, 1.1, 2),
              withoutDenormals(randomBits(count, 3))});
  call.b =
      concat({call.b, uniform(count, -20, 20, 4), uniform(count, -800, 800, 5),
              withoutDenormals(randomBits(count, 6))});
  return call;
}

/// Relative in f32, and in ulps in bf16.
double errorOf(float actual, double exact, bool bf16) {
  float rounded = bf16 ? toBf16(exact) : float(exact);
  if (std::isnan(exact) || std::isnan(actual)) {
    return std::isnan(exact) && std::isnan(actual) ? 0 : INFINITY;
  }
  if (std::isinf(rounded) || exact == 0) {
    return actual == rounded ? 0 : INFINITY;
  }
  if (std::abs(exact) <= FLT_MIN * 1.001 && actual == 0) {
    return 0;
  }
  return std::abs(actual - exact) /
         (bf16 ? std::ldexp(1.0, std::ilogb(exact) - 7) : std::abs(exact));
}

std::vector<Call> callsOf(std::span<const Function> functions, const char *type,
                          Call data) {
  std::vector<Call> calls;
  for (const Function &function : functions) {
    data.code = fmt::format("tw::{}_tile<tw::{}>({})", function.name, type,
                            data.b.empty() ? "a" : "a, b");
    calls.push_back(data);
  }
  return calls;
}

enum class Format { F32, Bf16, PackedBf16 };

void check(std::span<const Function> functions, const Call &data,
           const std::vector<Words> &results, Format format) {
  bool bf16 = format != Format::F32;
  for (size_t f = 0; f < functions.size(); f++) {
    const Function &function = functions[f];
    double worst = 0;
    std::string where;
    for (size_t i = 0; i < data.a.size(); i++) {
      float x = floatOf(data.a[i]), y = data.b.empty() ? 0 : floatOf(data.b[i]);
      double exact = function.reference(x, y);
      // A bf16 circular buffer carries neither NaN nor -0.
      if (format == Format::PackedBf16 &&
          (std::isnan(exact) || data.a[i] == bitsOf(-0.0f))) {
        continue;
      }
      float actual = floatOf(results[f][i]);
      double error = bf16 && results[f][i] & 0xffff
                         ? INFINITY
                         : errorOf(actual, exact, bf16);
      if (error > worst) {
        worst = error;
        where = fmt::format("({}, {}) gave {}, not {}", x, y, actual, exact);
      }
    }
    fmt::print("{:10} {:.3g}\n", function.name, worst);
    EXPECT_LE(worst, bf16 ? 0.51 : function.tolerance)
        << function.name << where;
  }
}

TEST_P(Floats, UnaryInF32) {
  Call data{"", f32Samples()};
  check(kUnary, data, run(callsOf(kUnary, "F32", data)), Format::F32);
}

TEST_P(Floats, UnaryOnEveryBf16) {
  Call data{"", everyBf16()};
  check(kUnary, data, run(callsOf(kUnary, "BF16", data)), Format::Bf16);
}

TEST_P(Floats, NarrowDstRoundsEvenF32) {
  Call data{"", everyBf16()};
  check(kUnary, data, run(callsOf(kUnary, "F32", data), {.wideDst = false}),
        Format::PackedBf16);
}

TEST_P(Floats, BinaryInF32) {
  Call data = pairs(8192);
  check(kBinary, data, run(callsOf(kBinary, "F32", data)), Format::F32);
}

TEST_P(Floats, BinaryInBf16) {
  Call data = pairs(4096);
  data = {"", truncated(data.a), truncated(data.b)};
  check(kBinary, data, run(callsOf(kBinary, "BF16", data)), Format::Bf16);
}

TEST_P(Floats, ExpBelowHas13Bits) {
  const Words x = uniform(kTile, -260, 3, 1);
  const Words top(kTile, bitsOf(3));
  const Words got =
      run({{"tw::exp_below_tile<tw::F32>(a, b, 0x3f000000)", x, top}})[0];
  for (size_t i = 0; i < kTile; ++i) {
    const double expected = std::exp2((floatOf(x[i]) - 3) / 2.0);
    ASSERT_NEAR(floatOf(got[i]), expected, expected * 0x1p-13 + 0x1p-125) << i;
  }
}

TEST_P(Floats, TheFirstRowsAreAsInAWholeTile) {
  const Words x = uniform(kTile, -9, 9, 1);
  for (const char *function :
       {"tanh_tile<tw::F32", "broadcast_column_tile<tw::F32",
        "reduce_columns_tile<tw::F32, tw::Max"}) {
    const auto results = run({{fmt::format("tw::{}>(a)", function), x},
                              {fmt::format("tw::{}, 18>(a)", function), x}});
    EXPECT_TRUE(std::equal(results[0].begin(), results[0].begin() + 18 * 32L,
                           results[1].begin()))
        << function;
  }
}

TEST_P(Floats, ExactResultsAreExact) {
  Words n, squares, products, factors, powers, exponents;
  for (int i = 1; i <= 4096; i++) {
    n.push_back(bitsOf(i));
    squares.push_back(bitsOf(i * i));
    factors.push_back(bitsOf(i * 37 % 4001 + 1));
    products.push_back(bitsOf(i * floatOf(factors.back())));
    exponents.push_back(bitsOf(i % 200 - 100));
    powers.push_back(bitsOf(std::ldexp(1.0f, i % 200 - 100)));
  }
  Words twos(n.size(), bitsOf(2));
  auto results =
      run({{"tw::sqrt_tile<tw::F32>(a)", squares},
           {"tw::div_tile<tw::F32>(a, b)", products, factors},
           {"tw::pow_tile<tw::F32>(a, b)", n, twos},
           {"tw::pow_tile<tw::F32>(a, b)", twos, exponents},
           {"tw::recip_tile<tw::F32>(a); tw::recip_tile<tw::F32>(a)", powers}});
  EXPECT_EQ(results, (std::vector{n, n, squares, powers, powers}));
}

TEST(SfpuSimulator, CompilesAnotherVersionOfTheLibrary) {
  std::vector<Call> calls;
  for (const char *code :
       {"tw::gelu_tile<tw::F32>(a)", "tw::sin_tile<tw::BF16>(a)",
        "tw::div_tile<tw::I32>(a, b)", "tw::mask_tile<tw::F32>(a, 5, 18, 7)",
        "tw::reduce_rows_tile<tw::F32, tw::Sum>(a)"}) {
    calls.push_back({code, uniform(kTile, -9, 9, 1), randomBits(kTile, 2)});
  }
  // The simulator's own copy of this one is written apart from the library's.
  for (const char *code :
       {"tw::matmul_f32_tile(a, 32, 32)", "tw::matmul_f32_tile(a, 7, 11)"}) {
    calls.push_back({code, uniform(kTile, -9, 9, 1), uniform(kTile, -9, 9, 2),
                     uniform(kTile, -9, 9, 3)});
  }
  Options options{.slots = "a = 0, b = 1, c = 2"};
  auto device = open(Backend::Simulator);
  auto precompiled = runCalls(*device, calls, options);
  options.foreignLibrary = true;
  auto compiled = runCalls(*device, calls, options);
  ASSERT_EQ(precompiled.status().message() + compiled.status().message(), "");
  EXPECT_EQ(*compiled, *precompiled);
}

} // namespace
} // namespace tilewright::sfpu_test
