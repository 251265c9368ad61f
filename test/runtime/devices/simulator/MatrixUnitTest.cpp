// The simulator's matrix unit against ttsim's, on random operands.
#include "test/runtime/devices/simulator/Rig.h"

#include <cmath>
#include <random>

namespace tilewright::test {
namespace {

/// The tiles in each operand.
constexpr uint32_t kDepth = 4;

/// Normal numbers, each scaled by a power of two up to `binades` either way.
/// With `isWild`, some are zeros, denormals, infinities and NaN.
Tiles draw(Format format, uint32_t seed, int binades, bool isWild = false) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  std::uniform_int_distribution scale(-binades, binades);
  return Tiles::of(format, kDepth, [&](uint32_t) {
    constexpr float kSpecial[] = {0, -0.0F, 1e-39, INFINITY, -INFINITY, NAN};
    const uint32_t pick = random() % 1000;
    return isWild && pick < std::size(kSpecial)
               ? kSpecial[pick]
               : std::ldexp(normal(random), scale(random));
  });
}

/// A kernel that has `step(k)` for each tile of its operands.
KernelLaunch kernelOf(const std::string &init, const std::string &step,
                      bool accumulates, fb::TensixConfigT config) {
  const std::string loop = fmt::format("for (int k = 0; k < {}; ++k) ", kDepth);
  KernelLaunch kernel =
      compute(fmt::format("{0}; cb_wait_front(0, {1}); cb_wait_front(1, {1});",
                          init, kDepth) +
                  (accumulates ? section(loop + step)
                               : loop + "{" + section(step) + "}"),
              std::move(config));
  // The vendor's reduce.h does not compile without these.
  kernel.code.defines = {{"REDUCE_OP", "PoolType::SUM"},
                         {"REDUCE_DIM", "ReduceDim::REDUCE_ROW"}};
  return kernel;
}

KernelLaunch matmul(fb::TensixConfigT config) {
  return kernelOf("mm_init(0, 1, 16)", "matmul_tiles(0, 1, k, k, 0, false)",
                  true, std::move(config));
}

fb::TensixConfigT configOf(bool isWide, fb::MathFidelity fidelity) {
  fb::TensixConfigT config;
  config.fp32_dest_acc_en = isWide;
  config.math_fidelity = fidelity;
  return config;
}

class MatrixUnit : public testing::Test {
protected:
  void SetUp() override {
    if (!std::getenv("TILEWRIGHT_TTSIM")) {
      GTEST_SKIP() << "TILEWRIGHT_TTSIM does not name a libttsim.so";
    }
  }

  /// Adds a kernel on ordinary, wide-ranging and extreme operands.
  void add(const KernelLaunch &kernel, Format format, uint32_t outputTiles) {
    const bool isWide =
        std::get<fb::TensixConfigT>(kernel.config).fp32_dest_acc_en;
    for (const int binades : {0, 12, 70, 124}) {
      const uint32_t seed = 2 * pipelines.size();
      pipelines.push_back({kernel,
                           {draw(format, seed, binades, binades > 12),
                            draw(format, seed + 1, binades, binades > 12)},
                           isWide ? kF32 : kBf16,
                           outputTiles});
    }
  }

  void expectTheSameBits() {
    const std::vector<Tiles> ours = Rig().run(pipelines);
    const std::vector<Tiles> theirs = Rig({}, openMetalium).run(pipelines);
    for (size_t i = 0; i < pipelines.size(); ++i) {
      const auto [our, their] =
          std::ranges::mismatch(ours[i].words, theirs[i].words);
      EXPECT_TRUE(our == ours[i].words.end())
          << fmt::format("pipeline {}, element {}: {:#x}, but {:#x} on ttsim",
                         i, our - ours[i].words.begin(), *our, *their);
    }
  }

  std::vector<Pipeline> pipelines;
};

TEST_F(MatrixUnit, MatmulsHaveTtsimsBits) {
  for (const fb::MathFidelity fidelity : fb::EnumValuesMathFidelity()) {
    add(matmul(configOf(true, fidelity)), kF32, 1);
    add(matmul(configOf(false, fidelity)), kBf16, 1);
  }
  add(matmul(wideDst()), kBf16, 1);
  expectTheSameBits();
}

TEST_F(MatrixUnit, ElementwiseOpsHaveTtsimsBits) {
  for (const std::string op : {"add", "sub", "mul"}) {
    for (const bool isWide : {true, false}) {
      add(kernelOf("binary_op_init_common(0, 1, 16);" + op +
                       "_tiles_init(0, 1)",
                   op + "_tiles(0, 1, k, k, 0)", false,
                   configOf(isWide, fb::MathFidelity::HiFi4)),
          isWide ? kF32 : kBf16, kDepth);
    }
  }
  expectTheSameBits();
}

TEST_F(MatrixUnit, SumsHaveTtsimsBits) {
  for (const char *axis : {"REDUCE_ROW", "REDUCE_COL"}) {
    for (const bool isWide : {true, false}) {
      add(kernelOf(fmt::format("reduce_init<true, SUM, {}>(0, 1, 16)", axis),
                   fmt::format("reduce_tile<SUM, {}>(0, 1, k, 0, 0)", axis),
                   true, configOf(isWide, fb::MathFidelity::HiFi4)),
          kBf16, 1);
    }
  }
  for (Pipeline &pipeline : pipelines) {
    pipeline.inputs[1] = Tiles::of(
        kBf16, kDepth, [](uint32_t i) { return i % 512 < 32 ? 0.3F : 0; });
  }
  expectTheSameBits();
}

/// The rule of docs/numerics.md. The sums are kept in f32, to be measured.
// Some hosts multiply bf16 with an instruction of their own, and none does f32.
TEST(FastProducts, HaveTheSameBitsFromEitherFormat) {
  std::vector<Pipeline> pipelines;
  for (const fb::MathFidelity fidelity :
       {fb::MathFidelity::LoFi, fb::MathFidelity::HiFi3}) {
    for (const bool isTransposed : {false, true}) {
      const KernelLaunch kernel =
          kernelOf(fmt::format("mm_init(0, 1, 16, {})", isTransposed),
                   fmt::format("matmul_tiles(0, 1, k, k, 0, {})", isTransposed),
                   true, configOf(true, fidelity));
      // Everyday products, and those that underflow.
      for (const float scale : {1.0F, 0x1p-64F}) {
        for (const Format format : {kBf16, kF32}) {
          auto operand = [&](uint32_t seed) {
            const Tiles drawn = draw(kBf16, seed, 3);
            return Tiles::of(format, kDepth,
                             [&](uint32_t i) { return drawn[i] * scale; });
          };
          pipelines.push_back({.kernel = kernel,
                               .inputs = {operand(1), operand(2)},
                               .generatesOnlyBf16 = true});
        }
      }
    }
  }
  const std::vector<Tiles> results = Rig().run(pipelines);
  for (size_t i = 0; i < results.size(); i += 2) {
    EXPECT_EQ(results[i].words, results[i + 1].words) << i;
  }
}

// Rows of NaN, as padding is, send a tile another way through the simulator.
TEST(FastProducts, OfFewRowsAreAsInAFullTile) {
  constexpr uint32_t kRows = 3;
  std::vector<Pipeline> pipelines;
  const Tiles full = draw(kBf16, 1, 3);
  const Tiles thin = Tiles::of(kBf16, kDepth, [&](uint32_t i) {
    return i % 1024 < kRows * 32 ? full[i] : NAN;
  });
  // Small enough that the NaN, read as 1.5 * 2^128, gives finite sums.
  const Tiles drawn = draw(kBf16, 2, 0);
  const Tiles right = Tiles::of(
      kBf16, kDepth, [&](uint32_t i) { return std::abs(drawn[i]) * 0x1p-20F; });
  for (const bool isTransposed : {false, true}) {
    const KernelLaunch kernel =
        kernelOf(fmt::format("mm_init(0, 1, 16, {})", isTransposed),
                 fmt::format("matmul_tiles(0, 1, k, k, 0, {})", isTransposed),
                 true, configOf(true, fb::MathFidelity::HiFi3));
    pipelines.push_back(
        {.kernel = kernel, .inputs = {thin, right}, .generatesOnlyBf16 = true});
    pipelines.push_back(
        {.kernel = kernel, .inputs = {full, right}, .generatesOnlyBf16 = true});
    pipelines.push_back({.kernel = kernel, .inputs = {thin, right}});
  }
  const std::vector<Tiles> results = Rig().run(pipelines);
  for (size_t n = 0; n < results.size(); n += 3) {
    for (uint32_t i = 0; i < 1024; ++i) {
      const float expected = results[n + (i < kRows * 32 ? 1 : 2)][i];
      ASSERT_NEAR(results[n][i], expected,
                  i < kRows * 32 ? 0 : expected * 0x1p-8)
          << i;
    }
  }
}

TEST_F(MatrixUnit, FastProductsStayWithinTheirBound) {
  for (const int binades : {0, 3, 12}) {
    pipelines.push_back(
        {.kernel = matmul(wideDst()),
         .inputs = {draw(kBf16, 1, binades), draw(kBf16, 2, binades)},
         .generatesOnlyBf16 = true});
  }
  const std::vector<Tiles> ours = Rig().run(pipelines);
  const std::vector<Tiles> theirs = Rig({}, openMetalium).run(pipelines);
  for (size_t n = 0; n < pipelines.size(); ++n) {
    const std::vector<Tiles> &in = pipelines[n].inputs;
    double differences = 0;
    double squares = 0;
    double worst = 0;
    for (uint32_t i = 0; i < 1024; ++i) {
      double magnitudes = 0;
      for (uint32_t k = 0; k < 32 * kDepth; ++k) {
        magnitudes += std::abs(in[0][k / 32 * 1024 + i / 32 * 32 + k % 32] *
                               in[1][k * 32 + i % 32]);
      }
      const double difference = double(ours[n][i]) - theirs[n][i];
      worst = std::max(worst, std::abs(difference) / magnitudes);
      differences += difference * difference;
      squares += std::pow(theirs[n][i], 2);
    }
    const double norm = std::sqrt(differences / squares);
    fmt::print("{:.2g} in norm, at most {:.2g} of the magnitudes\n", norm,
               worst);
    EXPECT_LT(worst, 0x1p-8);
    // Rounding to bf16 moves a result by about 2^-9.2 in norm.
    EXPECT_LT(norm, 0x1p-10);
    EXPECT_GT(norm, 0);
  }
}

} // namespace
} // namespace tilewright::test
