#include "bench/cost_model/Published.h"

namespace tilewright::perf {
namespace {

struct Blocking {
  bool sharded = true;
  uint32_t kBlocks = 1;
  uint32_t outputBlocks = 1;
};

struct Column {
  std::string_view format;
  uint32_t tileBytes;
  fb::MathFidelity fidelity;
  /// Indexes Shape::blockings.
  size_t blocking;
};

constexpr Column kColumns[] = {
    {"bf16", 2048, fb::MathFidelity::HiFi2, 0},
    {"bf16", 2048, fb::MathFidelity::HiFi4, 0},
    {"bfp8_b", 1088, fb::MathFidelity::HiFi2, 1},
    {"bfp8_b", 1088, fb::MathFidelity::LoFi, 1},
    {"bfp4_b", 576, fb::MathFidelity::LoFi, 2},
};

struct Shape {
  uint32_t m, k, n;
  double tflops[std::size(kColumns)];
  /// By format, as the vendor's test_benchmark.py sets them.
  Blocking blockings[3] = {};
};

// clang-format off
constexpr Shape kShapes[] = {
  {  512,   512,   512, {20.57, 19.96,  24.56,  24.93,  26.36}},
  {  512,  1024,  2048, {40.65, 38.97,  62.10,  66.44,  82.50}},
  { 1024,  1024,  1024, {58.28, 46.39,  78.19,  91.61, 112.67}},
  { 1024,  2048,  2048, {71.46, 50.65,  95.56, 130.17, 170.78}},
  { 2048,  2048,  2048, {78.74, 52.62, 100.19, 143.48, 189.94}},
  { 3072,  3072,  3072, {75.43, 52.71, 101.35, 145.66, 199.43}, {{true, 4, 1},  {true, 2, 1},  {true, 1, 1}}},
  { 3072,  4096,  4096, {74.74, 49.01, 103.07, 149.60, 199.97}, {{false, 2, 1}, {true, 2, 1},  {true, 2, 1}}},
  { 4096,  4096,  4096, {69.31, 50.53,  96.02, 137.47, 201.26}, {{false, 1, 2}, {false, 1, 2}, {true, 2, 1}}},
  { 8192,  8192,  8192, {80.64, 53.21, 101.22, 155.33, 199.12}, {{false, 2, 4}, {false, 2, 4}, {false, 2, 2}}},
  {16384, 16384, 16384, {86.31, 54.42, 102.78, 162.82, 201.53}, {{false, 4, 8}, {false, 4, 8}, {false, 4, 4}}},
};
// clang-format on

} // namespace

std::vector<PublishedRow> publishedRows() {
  std::vector<PublishedRow> rows;
  for (size_t i = 0; i < std::size(kShapes); ++i) {
    const Shape &shape = kShapes[i];
    for (size_t j = 0; j < std::size(kColumns); ++j) {
      const Column &column = kColumns[j];
      const Blocking &blocking = shape.blockings[column.blocking];
      // Whole shapes are held out, so the error is that on shapes never seen.
      rows.push_back({shape.m / 32, shape.k / 32, shape.n / 32, column.format,
                      column.tileBytes, column.fidelity, blocking.sharded,
                      blocking.kBlocks, blocking.outputBlocks, shape.tflops[j],
                      i % 2 == 0});
    }
  }
  return rows;
}

} // namespace tilewright::perf
