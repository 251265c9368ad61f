// What the compute engine gets right and wrong. The same expectations hold on
// the vendor's runtime, where TILEWRIGHT_TTSIM makes that available.
#include "test/runtime/devices/simulator/Rig.h"

#include <cmath>

namespace tilewright::test {
namespace {

class Recipes : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override {
    if (GetParam() == "ttsim" && !std::getenv("TILEWRIGHT_TTSIM")) {
      GTEST_SKIP() << "TILEWRIGHT_TTSIM does not name a libttsim.so";
    }
  }
  std::vector<Tiles> run(std::vector<Pipeline> pipelines) {
    for (Pipeline &pipeline : pipelines) {
      if (GetParam() == "ttsim") {
        // The vendor's reduce.h does not compile without these.
        pipeline.kernel.code.defines = {
            {"REDUCE_OP", "PoolType::SUM"},
            {"REDUCE_DIM", "ReduceDim::REDUCE_ROW"}};
      }
    }
    return Rig({}, GetParam() == "ttsim" ? openMetalium : openSimulator)
        .run(pipelines);
  }
};
INSTANTIATE_TEST_SUITE_P(On, Recipes, testing::Values("simulator", "ttsim"),
                         [](const auto &info) { return info.param; });

Tiles filled(Format format, float value) {
  return Tiles::of(format, 1, [=](uint32_t) { return value; });
}

Tiles patterns(Format format, uint32_t count) {
  Tiles tiles = {format, Words(count * 1024)};
  for (uint32_t i = 0; i < tiles.words.size(); ++i) {
    tiles.words[i] =
        (i + 1) * 2654435761U >> (format == Format::UInt16 ? 16 : 0);
  }
  return tiles;
}

TEST_P(Recipes, LongSumsNeedWidePartials) {
  const std::string start =
      "mm_init(0, 1, 16); cb_wait_front(0, 1); cb_wait_front(1, 1);";
  const std::string product = "matmul_tiles(0, 1, 0, 0, 0, false);";
  const std::string inDst =
      start + section("for (int k = 0; k < 1024; ++k) " + product);
  const std::string reload = R"(
    copy_tile_to_dst_init_short_with_dt(1, 24);
    cb_wait_front(24, 1); copy_tile(24, 0, 0); cb_pop_front(24, 1);
    mm_init_short_with_dt(0, 1, 24);)" +
                             product;
  const std::string spilled = start + section(product, 24) +
                              "for (int k = 2; k < 1024; ++k) {" +
                              section(reload, 24) + "}" + section(reload);
  const std::string inL1 = start + R"(
    cb_reserve_back(16, 1);
    for (int k = 0; k < 1024; ++k) {
      tile_regs_acquire(); )" +
                           product + R"( tile_regs_commit();
      tile_regs_wait(); pack_reconfig_l1_acc(k != 0); pack_tile<true>(0, 16, 0);
      tile_regs_release();
    }
    cb_push_back(16, 1); pack_reconfig_l1_acc(0);)";
  const std::vector ones = {filled(kBf16, 1), filled(kBf16, 1)};
  const std::vector<Tiles> sums =
      run({{compute(inDst, wideDst()), ones},
           {compute(spilled, wideDst({24})), ones, kF32, 1, kF32},
           {compute(inL1, wideDst()), ones},
           {compute(inDst), ones, kBf16}});
  EXPECT_EQ(sums[0][77], 32768);
  EXPECT_EQ(sums[1][77], 32768);
  EXPECT_EQ(sums[2][77], 32768);
  EXPECT_EQ(sums[3][77], 8192);
}

TEST_P(Recipes, AChangeOfFormatEndsAccumulation) {
  auto packTwice = [](const std::string &between) {
    return R"(
    unary_op_init_common(0, 16); cb_wait_front(0, 1); cb_reserve_back(16, 1);
    for (int pass = 0; pass < 2; ++pass) {
      tile_regs_acquire(); copy_tile(0, 0, 0); tile_regs_commit();
      tile_regs_wait(); pack_reconfig_l1_acc(pass);)" +
           between + R"(
      pack_tile<true>(0, 16, 0); tile_regs_release();
    }
    cb_push_back(16, 1); pack_reconfig_l1_acc(0);)";
  };
  const std::string change = "pack_reconfig_data_format(16);";
  const std::vector threes = {filled(kBf16, 3)};
  const std::vector<Tiles> out =
      run({{compute(packTwice(""), wideDst()), threes},
           {compute(packTwice(change), wideDst()), threes},
           {compute(packTwice(change)), threes, kBf16}});
  EXPECT_EQ(out[0][77], 6);
  EXPECT_EQ(out[1][77], 3);
  EXPECT_EQ(out[2][77], 6);
}

TEST_P(Recipes, ShortInitsSwitchBetweenOps) {
  const Tiles ramp =
      Tiles::of(kBf16, 1, [](uint32_t i) { return i / 32 + i % 32 * 2; });
  const std::string body =
      "unary_bcast_init<BroadcastType::ROW>(0, 16); cb_wait_front(0, 1); "
      "cb_wait_front(1, 1);" +
      section("unary_bcast<BroadcastType::ROW>(0, 0, 0)") +
      "reconfigure_unary_bcast<BroadcastType::ROW, BroadcastType::COL>(0, 0, "
      "16, 16);" +
      section("unary_bcast<BroadcastType::COL>(0, 0, 0)") +
      "mm_init_short(0, 1);" + section("matmul_tiles(0, 1, 0, 0, 0, false)") +
      "reduce_init_delta<false, MAX, REDUCE_COL>(0, 1, 16);" +
      section("reduce_tile<MAX, REDUCE_COL>(0, 1, 0, 0, 0)") +
      "reduce_revert_delta<REDUCE_COL>(16); copy_tile_to_dst_init_short(0);" +
      section("copy_block_matmul_partials(0, 0, 0, 1)");
  const Tiles out =
      run({{compute(body), {ramp, filled(kBf16, 1)}, kBf16, 5}})[0];
  constexpr size_t kRow3Col5 = 3 * 32 + 5;
  EXPECT_EQ(out[kRow3Col5], 10);
  EXPECT_EQ(out[1024 + kRow3Col5], 3);
  EXPECT_EQ(out[2048 + kRow3Col5], 32 * 3 + 2 * 496);
  EXPECT_EQ(out[3072 + 5], 31 + 10);
  EXPECT_EQ(out[4096 + kRow3Col5], 13);
}

TEST_P(Recipes, RowSumsLoseBits) {
  // Row 0 holds 5000 ones: 156 full tiles, and 8 more.
  const Tiles data =
      Tiles::of(kBf16, 2, [](uint32_t i) { return i < 1024 || i % 32 < 8; });
  const Tiles scaler =
      Tiles::of(kBf16, 1, [](uint32_t i) { return i % 512 < 32; });
  const Tiles sum = run(
      {{compute(
            "reduce_init<true, SUM, REDUCE_ROW>(0, 1, 16);"
            "cb_wait_front(0, 2); cb_wait_front(1, 1);" +
                section("for (int i = 0; i < 157; ++i) "
                        "reduce_tile<SUM, REDUCE_ROW>(0, 1, i == 156, 0, 0)"),
            wideDst()),
        {data, scaler}}})[0];
  EXPECT_EQ(sum[0], 4992);
  EXPECT_EQ(sum[1], 0);
}

TEST_P(Recipes, CopiesChangeSpecialValues) {
  Tiles input = filled(kF32, 257);
  std::copy_n(Words{0x7fc00000, 0x80000000, 0x00010000, 0x3f801fff}.begin(), 4,
              input.words.begin());
  const std::string copy = "unary_op_init_common(0, 16); cb_wait_front(0, 1);" +
                           section("copy_tile(0, 0, 0)");
  const std::vector<Tiles> copies =
      run({{compute(copy, wideDst({0})), {input}},
           {compute(copy, wideDst({0})), {input}, kBf16},
           {compute(copy, wideDst()), {input}}});
  auto head = [](const Tiles &tiles) {
    return Words(tiles.words.begin(), tiles.words.begin() + 5);
  };
  EXPECT_EQ(head(copies[0]), head(input));
  // 257 is a tie, which goes to 258.
  EXPECT_EQ(head(copies[1]), (Words{0x7f800000, 0, 0, 0x3f800000, 0x43810000}));
  EXPECT_EQ(head(copies[2]), (Words{0x7f800000, 0, 0, 0x3f800000, 0x43808000}));
}

TEST_P(Recipes, ZeroTimesInfinityIsZero) {
  const Tiles left =
      Tiles::of(kBf16, 1, [](uint32_t i) { return i % 32 == 0 || i == 33; });
  const Tiles right = Tiles::of(kBf16, 1, [](uint32_t i) {
    return i < 32 ? 3 : i < 64 ? INFINITY : NAN;
  });
  const Tiles product = run(
      {{compute("mm_init(0, 1, 16); cb_wait_front(0, 1); cb_wait_front(1, 1);" +
                    section("matmul_tiles(0, 1, 0, 0, 0, false)"),
                wideDst()),
        {left, right}}})[0];
  EXPECT_EQ(product[0], 3);
  EXPECT_EQ(product[32], INFINITY);
}

/// Element (0,0) is the dot product of `left` and `right`.
Pipeline dot(const std::vector<float> &left, const std::vector<float> &right) {
  const Tiles row = Tiles::of(
      kBf16, 1, [&](uint32_t i) { return i < left.size() ? left[i] : 0; });
  const Tiles column = Tiles::of(kBf16, 1, [&](uint32_t i) {
    return i % 32 == 0 && i / 32 < right.size() ? right[i / 32] : 0;
  });
  return {
      compute("mm_init(0, 1, 16); cb_wait_front(0, 1); cb_wait_front(1, 1);" +
                  section("matmul_tiles(0, 1, 0, 0, 0, false)"),
              wideDst()),
      {row, column}};
}

TEST_P(Recipes, AProductIsRoundedToTheLargestOfItsEight) {
  const std::vector<float> ones(9, 1);
  const std::vector<Tiles> sums = run(
      {dot({4096, 1}, ones), dot({4096, 2}, ones), dot({4096, -4096, 1}, ones),
       dot({4096, 0, 0, 0, 0, 0, 0, 0, 1}, ones)});
  // Beside 2^12 the grid is 4, and ties go away from zero.
  EXPECT_EQ(sums[0][0], 4096);
  EXPECT_EQ(sums[1][0], 4100);
  EXPECT_EQ(sums[2][0], 0);
  EXPECT_EQ(sums[3][0], 4097);
}

TEST_P(Recipes, AnInfiniteFlagOutweighsAnySum) {
  // The compiler's guard ends a product with flags times 2^8. Row r of the
  // data is all one value, and so is column c, and the odd rows are flagged.
  constexpr float kValues[] = {1, -1, 3e38, -3e38, INFINITY, -INFINITY, NAN, 0};
  const Tiles left = Tiles::of(kBf16, 2, [&](uint32_t i) {
    const bool isFlag = i % 32 == 0 && i / 32 % 2 != 0;
    return i < 1024 ? kValues[i / 64 % 8]
           : isFlag ? (i < 1536 ? INFINITY : NAN)
                    : 0;
  });
  const Tiles right = Tiles::of(kBf16, 2, [&](uint32_t i) {
    return i < 1024 ? kValues[i % 8] * (i & 8 && i & 32 ? -1 : 1) : 256;
  });
  std::vector<Pipeline> pipelines(
      2,
      {compute("mm_init(0, 1, 16); cb_wait_front(0, 2); cb_wait_front(1, 2);" +
                   section("for (int k = 0; k < 3; ++k) "
                           "matmul_tiles(0, 1, k / 2, k / 2, 0, false)"),
               wideDst()),
       {left, right}});
  pipelines[1].generatesOnlyBf16 = true;
  for (const Tiles &sums : run(pipelines)) {
    for (uint32_t i = 0; i < 1024; ++i) {
      ASSERT_FALSE(std::isnan(sums[i])) << i;
      ASSERT_TRUE(i / 32 % 2 == 0 || sums[i] == INFINITY) << i;
    }
  }
}

TEST_P(Recipes, AVastProductWipesOutItsOwnOverflow) {
  std::vector pipelines = {dot({0x1p70F}, {0x1p70F}),
                           dot({0x1p90F}, {0x1p90F})};
  for (const bool isFast : {false, true}) {
    for (Pipeline &pipeline : pipelines) {
      pipeline.generatesOnlyBf16 = isFast;
    }
    const std::vector<Tiles> sums = run(pipelines);
    EXPECT_EQ(sums[0][0], INFINITY);
    EXPECT_EQ(sums[1][0], 0);
  }
}

TEST_P(Recipes, WormholeMisreadsASumOfMinusOneLastPlace) {
  // DST holds -(1 + 2^-23) after the first 16 steps of K, and then gains 1.
  std::vector<float> left(17);
  left[0] = -1;
  left[8] = -0x1p-23F;
  left[16] = 1;
  EXPECT_EQ(run({dot(left, std::vector<float>(17, 1))})[0][0], -16);
}

TEST_P(Recipes, BlocksMultiplyAndTranspose) {
  // A is 2x3 tiles. B is 3x2, and each of its tiles is stored transposed.
  const Tiles a =
      Tiles::of(kBf16, 6, [](uint32_t i) { return int(i * 7 % 11) - 5; });
  const Tiles b =
      Tiles::of(kBf16, 6, [](uint32_t i) { return int(i * 5 % 13) - 6; });
  const Tiles c = run({{compute(R"(
    mm_block_init(0, 1, 16, 1, 2, 2, 3);
    cb_wait_front(0, 6); cb_wait_front(1, 6); cb_reserve_back(16, 4);
    tile_regs_acquire();
    for (int k = 0; k < 3; ++k) matmul_block(0, 1, k, 2 * k, 0, 1, 2, 2, 3);
    tile_regs_commit(); tile_regs_wait(); matmul_pack_tile(0, 16, 4);
    tile_regs_release(); cb_push_back(16, 4);)",
                                wideDst()),
                        {a, b},
                        kF32,
                        4}})[0];
  const Tiles expected = Tiles::of(kF32, 4, [&](uint32_t i) {
    float sum = 0;
    for (uint32_t k = 0; k < 96; ++k) {
      sum += a[(i / 2048 * 3 + k / 32) * 1024 + i / 32 % 32 * 32 + k % 32] *
             b[(k / 32 * 2 + i / 1024 % 2) * 1024 + i % 32 * 32 + k % 32];
    }
    return sum;
  });
  EXPECT_TRUE(c.words == expected.words);
}

TEST_P(Recipes, IntegerLayoutsAreExact) {
  auto around = [](const char *init, const char *call) {
    return fmt::format("{}; cb_wait_front(0, 3); cb_reserve_back(16, 3); {};"
                       "cb_push_back(16, 3);",
                       init, call);
  };
  const Tiles halves = patterns(Format::UInt16, 3);
  const Tiles words = patterns(Format::UInt32, 3);
  const std::vector<Tiles> moved =
      run({{compute(around("untilize_init(0, 16)", "untilize_block(0, 3, 16)")),
            {halves},
            Format::UInt16,
            3},
           {compute(around("pack_untilize_init<3>(0, 16)",
                           "pack_untilize_block<3>(0, 1, 16)"),
                    wideDst()),
            {words},
            Format::UInt32,
            3},
           {compute(around("tilize_init(0, 3, 16)", "tilize_block(0, 3, 16)"),
                    wideDst()),
            {words},
            Format::UInt32,
            3},
           {compute("transpose_wh_init(0, 16); cb_wait_front(0, 3);" +
                    section("transpose_wh_tile(0, 1, 0)")),
            {halves},
            Format::UInt16}});
  for (uint32_t i = 0; i < 3 * 1024; ++i) {
    // Element i of the tiles is at this place in memory when untilized. The rig
    // takes all memory for faces, and so has it at `seen`.
    const uint32_t place = i / 32 % 32 * 96 + i / 1024 * 32 + i % 32;
    const uint32_t seen =
        (place & ~511U) + (place & 256) / 16 + (place & 240) * 2 + place % 16;
    ASSERT_EQ(moved[0].words[seen], halves.words[i]) << i;
    ASSERT_EQ(moved[1].words[seen], words.words[i]) << i;
    ASSERT_EQ(moved[2].words[i], words.words[seen]) << i;
    ASSERT_EQ(moved[3].words[i % 1024],
              halves.words[1024 + i % 32 * 32 + i / 32 % 32]);
  }
}

TEST_P(Recipes, BroadcastsReadRowAndColumnZero) {
  const Tiles a = Tiles::of(kBf16, 1, [](uint32_t i) { return i % 7; });
  const Tiles b = Tiles::of(kBf16, 1, [](uint32_t i) { return i % 11 + 2; });
  const Tiles out = run(
      {{compute("init_bcast<ELWADD, ROW>(0, 1, 16); cb_wait_front(0, 1); "
                "cb_wait_front(1, 1);" +
                section("add_tiles_bcast_rows(0, 1, 0, 0, 0)") +
                "mul_bcast_cols_init_short(0, 1);" +
                section("mul_tiles_bcast_cols(0, 1, 0, 0, 0)") +
                "sub_tiles_bcast_scalar_init_short(0, 1);" +
                section("sub_tiles_bcast_scalar(0, 1, 0, 0, 0)") +
                "mul_tiles_init(0, 1);" +
                section("mul_tiles(0, 1, 0, 0, 0); mul_tiles(0, 1, 0, 0, 0)") +
                "sub_tiles_init(0, 1);" + section(R"(sub_tiles(0, 1, 0, 0, 0);
        binary_dest_reuse_tiles_init<ELWMUL, EltwiseBinaryReuseDestType::DEST_TO_SRCA>(1);
        binary_dest_reuse_tiles<ELWMUL, EltwiseBinaryReuseDestType::DEST_TO_SRCA>(1, 0, 0))")),
        {a, b},
        kBf16,
        5}})[0];
  for (uint32_t i = 0; i < 1024; ++i) {
    ASSERT_EQ(out[i], a[i] + b[i % 32]) << i;
    ASSERT_EQ(out[1024 + i], a[i] * b[i / 32 * 32]) << i;
    ASSERT_EQ(out[2048 + i], a[i] - b[0]) << i;
    ASSERT_EQ(out[3072 + i], 2 * a[i] * b[i]) << i;
    ASSERT_EQ(out[4096 + i], (a[i] - b[i]) * b[i]) << i;
  }
}

} // namespace
} // namespace tilewright::test
