// Chains of functions, and the functions that the compiler picks for them.

#include "test/runtime/devices/simulator/sfpu/Harness.h"

#include <fmt/format.h>

#include <regex>

namespace tilewright::sfpu_test {
namespace {

TW_ON_EACH_BACKEND(Chains);

/// A tile of each kind of float but denormals, and one of everyday numbers.
Words draw(unsigned seed) {
  Words words = concat({randomBits(kTile, seed), uniform(kTile, -4, 4, seed)});
  const float special[] = {0, -0.0F, INFINITY, -INFINITY, NAN, -NAN, 1, -1};
  for (size_t i = 0; i < kTile; ++i) {
    if (i % 2 == 0 || std::fpclassify(floatOf(words[i])) == FP_SUBNORMAL) {
      words[i] = bitsOf(special[i >> (3 * seed + 1) & 7]);
    }
  }
  return words;
}

void expectAlike(const Words &got, const Words &expected, size_t rows = 32) {
  for (size_t i = 0; i < expected.size(); ++i) {
    ASSERT_TRUE(i % kTile >= rows * 32 || sameFloat(got[i], expected[i]))
        << fmt::format("element {} is {}, not {}", i, floatOf(got[i]),
                       floatOf(expected[i]));
  }
}

TEST_P(Chains, GiveTheBitsOfSeparateCalls) {
  const std::string separate =
      "finish_product_tile<F32>(a); mul_tile<F32>(a, b); typecast_tile<F32, "
      "BF16>(a);"
      "sub_tile<BF16>(a, c); negative_tile<BF16>(a); max_tile<F32>(a, b);";
  const std::string steps =
      "step::finish_product_tile<F32>, step::mul_tile<F32>, "
      "step::typecast_tile<F32, BF16>,"
      "step::sub_tile<BF16>, step::negative_tile<BF16>, step::max_tile<F32>";
  auto call = [](std::string code) {
    // The vendor's headers have some of these names too.
    code = std::regex_replace(code, std::regex(R"((step::)?\w+_tile|F32|BF16)"),
                              "tw::$&");
    return Call{code, draw(0), draw(1), draw(2)};
  };
  for (const bool foreignLibrary : {false, true}) {
    const auto results = run(
        {call(separate), call("chain_tile<32, " + steps + ">(a, a, b, c, b)"),
         call("chain_tile<4, " + steps + ">(a, a, b, c, b)"),
         call("chain_tile<24, " + steps + ">(a, a, b, c, b)")},
        {.foreignLibrary = foreignLibrary});
    expectAlike(results[1], results[0]);
    expectAlike(results[2], results[0], 4);
    expectAlike(results[3], results[0], 24);
  }
}

TEST_P(Chains, MayStartWithACopyAndEndInAnOperand) {
  const Words total = uniform(kTile, -9, 9, 1);
  const Words term = uniform(kTile, -9, 9, 2);
  Words expected;
  for (size_t i = 0; i < kTile; ++i) {
    expected.push_back(
        bitsOf(std::max(std::abs(floatOf(term[i])), floatOf(total[i]))));
  }
  expectAlike(run({{"tw::chain_tile<32, tw::step::move_tile<tw::F32>, "
                    "tw::step::abs_tile<tw::F32>,"
                    "tw::step::max_tile<tw::F32>>(a, 1, b, a)",
                    total, term}})[0],
              expected);
}

TEST_P(Chains, APlainReluKeepsAPositiveNan) {
  Words x = draw(0);
  Words expected;
  for (uint32_t &word : x) {
    word = std::isnan(floatOf(word)) ? bitsOf(NAN) : word;
    expected.push_back(floatOf(word) <= 0 ? 0 : word);
  }
  expectAlike(run({{"tw::plain_relu_tile<tw::F32>(a)", x}})[0], expected);
}

} // namespace
} // namespace tilewright::sfpu_test
