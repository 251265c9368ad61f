#include "runtime/check/Comparison.h"
#include "test/runtime/Support.h"

#include <cmath>

namespace tilewright::test {
namespace {

Comparison compareFloats(std::vector<float> actual, std::vector<float> wanted) {
  Shape shape = {static_cast<int64_t>(actual.size())};
  return compare(tensorOf(ElementType::F32, shape, actual),
                 tensorOf(ElementType::F32, shape, wanted), {0, 0.03, 0.03});
}

TEST(Comparison, CatchesWhatCorrelationMisses) {
  for (const std::vector<float> &wrong :
       {std::vector<float>{2, -4, 6}, std::vector<float>{1.5, -1.5, 3.5}}) {
    Comparison comparison = compareFloats(wrong, {1, -2, 3});
    EXPECT_NEAR(comparison.correlation, 1, 1e-12);
    EXPECT_EQ(comparison.mismatches, 3U);
  }
  EXPECT_EQ(compareFloats({2, -4, 6}, {1, -2, 3}).worst,
            (std::vector<size_t>{2, 1, 0}));
}

TEST(Comparison, AllowsForCancellationButNotForAMask) {
  EXPECT_EQ(compareFloats({1, 0.01, -1}, {1, 0, -1}).mismatches, 0U);
  EXPECT_EQ(compareFloats({1, 5, -1e9}, {1, 2, -1e9}).mismatches, 1U);
}

TEST(Comparison, NaNsCount) {
  EXPECT_EQ(compareFloats({NAN, 1, INFINITY}, {1, NAN, -INFINITY}).mismatches,
            3U);
  EXPECT_EQ(compareFloats({INFINITY, NAN}, {NAN, INFINITY}).mismatches, 2U);
  EXPECT_EQ(compareFloats({NAN, -INFINITY}, {NAN, -INFINITY}).mismatches, 0U);
}

TEST(Comparison, IntegersAreExact) {
  auto large = [](int64_t last) {
    return tensorOf<int64_t>(ElementType::I64, {1}, {(1LL << 60) + last});
  };
  EXPECT_EQ(compare(large(1), large(0), {1, 1, 1}).mismatches, 1U);
  EXPECT_EQ(compare(large(1), large(1), {}).mismatches, 0U);
}

} // namespace
} // namespace tilewright::test
