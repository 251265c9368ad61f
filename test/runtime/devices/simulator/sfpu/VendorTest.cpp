// The simulator's models of the vendor's SFPU functions, and a kernel's own
// sfpi code.

#include "test/runtime/devices/simulator/sfpu/Harness.h"

namespace tilewright::sfpu_test {
namespace {

TW_ON_EACH_BACKEND(Vendor);

Options vendorOptions() {
  Options options{.slots = "a = 0, b = 1, c = 2"};
  for (const char *header :
       {"", "/add_int_sfpu", "/binary_bitwise_sfpu", "/binary_max_min",
        "/eltwise_binary_sfpu", "/sub_int32_sfpu"}) {
    options.preamble +=
        fmt::format("#include \"compute_kernel_api{}.h\"\n", header);
  }
  for (const char *header :
       {"binop_with_scalar", "erf_erfc", "exp", "fill", "gelu", "negative",
        "recip", "relu", "sqrt", "trigonometry", "typecast"}) {
    options.preamble += fmt::format(
        "#include \"compute_kernel_api/eltwise_unary/{}.h\"\n", header);
  }
  return options;
}

Call unary(const char *name, float low, float high, const char *flag = "") {
  return {fmt::format("{0}_tile_init{1}(); {0}_tile{1}(a)", name, flag),
          uniform(2 * kTile, low, high, 1)};
}

double worstError(const Call &call, const Words &result,
                  double (*reference)(double), bool relative) {
  double worst = 0;
  for (size_t i = 0; i < result.size(); i++) {
    double exact = reference(floatOf(call.a[i]));
    worst = std::max(worst, std::abs(floatOf(result[i]) - exact) /
                                (relative ? std::abs(exact) : 1));
  }
  return worst;
}

TEST_P(Vendor, FunctionsAreAsCoarseAsOnTheHardware) {
  std::vector<Call> calls = {unary("exp", -20, 20), unary("tanh", -4, 4),
                             unary("recip", 0.5, 9), unary("log", 0.5, 9)};
  auto results = run(calls, vendorOptions());
  EXPECT_NEAR(worstError(calls[0], results[0], std::exp, true), 0.21, 0.02);
  EXPECT_NEAR(worstError(calls[1], results[1], std::tanh, false), 0.145, 0.005);
  EXPECT_NEAR(worstError(
                  calls[2], results[2], [](double x) { return 1 / x; }, true),
              0.0014, 0.0002);
  EXPECT_NEAR(worstError(calls[3], results[3], std::log, false), 0.014, 0.002);
}

std::vector<Call> modelledCalls() {
  std::vector<Call> calls;
  for (const char *name :
       {"exp",  "recip", "tanh", "sigmoid", "silu",     "gelu",   "sin",
        "cos",  "erf",   "erfc", "abs",     "negative", "square", "sign",
        "relu", "eqz",   "nez",  "ltz",     "lez",      "gtz",    "gez"}) {
    calls.push_back(unary(name, -8, 8));
  }
  for (const char *name : {"sqrt", "rsqrt", "log"}) {
    calls.push_back(unary(name, 0.01, 100));
  }
  calls.push_back(unary("gelu", -8, 8, "<false>"));
  Words x = uniform(kTile, -8, 8, 1), y = uniform(kTile, 0.1, 4, 2);
  for (uint32_t &word : y) {
    word &= 0xffff0000;
  }
  calls.push_back(
      {"sigmoid_tile_init<true>(); sigmoid_tile<VectorMode::RC, true>(a)", x});
  for (const char *name :
       {"add_binary", "sub_binary", "mul_binary", "div_binary", "rsub_binary",
        "binary_max", "binary_min", "max"}) {
    calls.push_back(
        {fmt::format("{0}_tile_init(); {0}_tile(a, b)", name), x, y});
  }
  for (const char *name : {"relu_min", "relu_max", "leaky_relu"}) {
    calls.push_back(
        {fmt::format("{0}_tile_init(); {0}_tile(a, 0x3f000000)", name), x});
  }
  for (const char *name : {"add", "sub", "mul", "div", "rsub"}) {
    calls.push_back(
        {fmt::format(
             "binop_with_scalar_tile_init(); {}_unary_tile(a, 0x40400000)",
             name),
         x});
  }
  calls.push_back({"power_tile_init(); power_tile(a, 3)", x});
  calls.push_back({"fill_tile_init(); fill_tile(a, 2.5f)", x});
  return calls;
}

std::vector<Call> exactCalls() {
  Words x = randomBits(kTile, 1), y = randomBits(kTile, 2);
  Words floats = uniform(kTile, -3e9, 3e9, 3);
  x[0] = 0x80000000;
  floats[0] = bitsOf(257);
  return {
      {"add_int_tile_init(); add_int32_tile(a, b)", x, y},
      {"sub_int32_tile_init(); sub_int32_tile(a, b)", x, y},
      {"binary_bitwise_tile_init(); bitwise_and_binary_tile(a, b)", x, y},
      {"binary_bitwise_tile_init(); bitwise_or_binary_tile(a, b)", x, y},
      {"binary_bitwise_tile_init(); bitwise_xor_binary_tile(a, b)", x, y},
      {"typecast_tile_init(); typecast_tile<0, 5>(a)", floats},
      {"typecast_tile_init(); typecast_tile<0, 8>(a)", floats},
      {"typecast_tile_init(); typecast_tile<8, 0>(a)", x},
      {"typecast_tile_init(); typecast_tile<8, 5>(a)", x},
  };
}

/// The simulator's results for `calls` are within `tolerance` of ttsim's.
void expectAgreement(Device &ttsim, const std::vector<Call> &calls,
                     const Options &options, double tolerance) {
  auto real = runCalls(ttsim, calls, options);
  auto model = runCalls(*open(Backend::Simulator), calls, options);
  ASSERT_EQ(real.status().message() + model.status().message(), "");
  for (size_t n = 0; n < calls.size(); n++) {
    for (size_t i = 0; i < calls[n].a.size(); i++) {
      uint32_t wanted = (*real)[n][i], actual = (*model)[n][i];
      double scale = std::max(std::abs(floatOf(wanted)), 1.0f);
      if (actual != wanted &&
          !(std::abs(floatOf(actual) - floatOf(wanted)) < tolerance * scale)) {
        ADD_FAILURE() << fmt::format("{} of {:#x} gave {:#x}, not {:#x}",
                                     calls[n].code, calls[n].a[i], actual,
                                     wanted);
        break;
      }
    }
  }
}

TEST(SfpuSimulator, AgreesWithTheVendorsCode) {
  auto ttsim = open(Backend::Ttsim);
  if (!ttsim) {
    GTEST_SKIP() << "TILEWRIGHT_TTSIM does not name a libttsim.so";
  }
  Options options = vendorOptions();
  expectAgreement(*ttsim, exactCalls(), options, 0);
  expectAgreement(*ttsim, modelledCalls(), options, 1e-5);
  options.approximate = true;
  expectAgreement(
      *ttsim, {unary("recip", -8, 8), unary("sqrt", 0, 9), unary("sin", -8, 8)},
      options, 1e-5);
}

constexpr const char *kOwnCode = R"(
#ifdef TRISC_MATH
namespace own {
using namespace sfpi;
inline void classify() {
  for (int i = 0; i < 8; i++) {
    vFloat x = dst_reg[0], y = dst_reg[32], result = 0.0f;
    v_if (x == y) { result = 1.0f; }
    v_elseif (x < y) {
      result = 2.0f;
      v_if (x < 0.0f) { result += vConstFloatPrgm0; } v_endif;
    }
    v_else { result = x * 0x1p-126f; }
    v_endif;
    dst_reg[0] = result;
    dst_reg++;
  }
}
inline void addSignMagnitude() {
  vInt x = dst_reg[0], y = dst_reg[32];
  dst_reg[0] = x + y;
}
inline void init() { vConstFloatPrgm0 = 10.0f; }
}
#endif
)";

TEST_P(Vendor, OwnCodeHasTheHardwaresSemantics) {
  Options options{.slots = "a = 1, b = 2, c = 0"};
  options.preamble = R"(#ifdef TRISC_MATH
#include "llk_math_eltwise_unary_sfpu_init.h"
#include "llk_math_eltwise_unary_sfpu_params.h"
#endif)" + std::string(kOwnCode);
  auto call = [](const char *function) {
    return fmt::format(
        "MATH((llk_math_eltwise_unary_sfpu_init<SfpuType::unused, false>("
        "own::init))); "
        "MATH((llk_math_eltwise_unary_sfpu_params<false>(own::{}, "
        "a, int(VectorMode::RC))))",
        function);
  };
  auto floats = [](std::initializer_list<float> values) {
    Words words;
    std::ranges::transform(values, std::back_inserter(words), bitsOf);
    return words;
  };
  auto results =
      run({{call("classify"), floats({3, 1, -1, 0.5, 2, INFINITY, 1}),
            floats({3, 2, 2, 0, 0, INFINITY, NAN})},
           {call("addSignMagnitude"), {1, 9, 0x80000005}, {0xffffffff, 9, 2}}},
          options);
  // Infinity is less than itself, anything is less than NaN, and a denormal
  // product is zero.
  EXPECT_EQ(results[0], floats({1, 2, 12, 0, 0x1p-125, 2, 2}));
  // One vector holds only the even columns.
  EXPECT_EQ(results[1], (Words{0xfffffffe, 9, 0x80000003}));
}

TEST(SfpuSimulator, NamesAStaleInit) {
  auto result =
      runCalls(*open(Backend::Simulator),
               {{"exp_tile_init(); tanh_tile(a)", {0}}}, vendorOptions());
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "tanh_tile_init",
                      result.status().message());
}

} // namespace
} // namespace tilewright::sfpu_test
