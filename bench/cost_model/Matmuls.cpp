// The vendor's hand-tuned matmuls on an 8x8 Wormhole, with tracing on:
// tech_reports/GEMM_FLOPS of tenstorrent/tt-metal, at commit a950cbd0.
//
// Blocks of the left operand go along rows of cores on NoC 1, those of the
// right down columns on NoC 0, and the packer accumulates partial results.

#include "bench/cost_model/Script.h"

namespace tilewright::perf {
namespace {

using enum TraceEvent::Kind;

struct Blocking {
  /// The left operand and the result are in L1. The right is always in DRAM.
  bool sharded = true;
  /// Blocks of K in one core's share of it, and of the result along each side.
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

constexpr uint32_t kDstTiles = 8;
enum Cb : uint8_t { kLeft, kRight, kResult };

class Matmul {
public:
  Matmul(const Shape &shape, const Column &column)
      : column(column), blocking(shape.blockings[column.blocking]),
        rows(shape.m / 32 / kSide / blocking.outputBlocks),
        cols(shape.n / 32 / kSide / blocking.outputBlocks),
        depth(shape.k / 32 / kSide / blocking.kBlocks),
        steps(shape.k / 32 / depth), subRows(std::min(rows, kDstTiles / 2)) {
    for (uint32_t count = 1; count <= std::min(2U, blocking.outputBlocks);
         ++count) {
      scripts.push_back(write(count));
    }
  }

  double operator()(const FittedCosts &costs) const {
    double first = scripts.front().run(costs).cycles;
    if (scripts.size() == 1) {
      return first;
    }
    // Each further output block takes as long as the second.
    return first + (scripts.back().run(costs).cycles - first) *
                       (blocking.outputBlocks * blocking.outputBlocks - 1);
  }

private:
  uint32_t subblock() const { return subRows * 2; }

  Script write(uint32_t outputBlocks) {
    Script script({2 * depth * rows, 2 * depth * cols,
                   rows * cols * (blocking.sharded ? outputBlocks : 1)},
                  column.fidelity);
    for (uint32_t index = 0; index < kSide * kSide; ++index) {
      CoreScript core = script.core(index);
      page = index;
      for (uint32_t i = 0; i < outputBlocks; ++i) {
        for (uint32_t step = 0; step < steps; ++step) {
          share(core, index, kLeft, step);
          share(core, index, kRight, step);
          multiply(core, step + 1 == steps);
        }
        for (uint32_t tile = 0; !blocking.sharded && tile < rows * cols;
             tile += subblock(), page += subblock()) {
          core.write(0, kResult, page, subblock(), WriteBarrier,
                     column.tileBytes);
        }
      }
    }
    return script;
  }

  void share(CoreScript &core, uint32_t index, Cb cb, uint32_t step) {
    bool left = cb == kLeft;
    size_t noc = left;
    auto peer = [&](uint32_t i) -> uint8_t {
      return left ? index / kSide * kSide + i : i * kSide + index % kSide;
    };
    bool fromL1 = left && blocking.sharded;
    uint8_t sender = peer(fromL1 ? step / blocking.kBlocks : 0);
    uint32_t tiles = depth * (left ? rows : cols);
    core.add(noc, ReserveBack, cb, tiles);
    if (index == sender) {
      for (uint32_t tile = 0; !fromL1 && tile < tiles; ++tile) {
        core.move(noc, DramRead, page++, column.tileBytes);
      }
      core.add(noc, ReadBarrier);
      core.send(noc, 2 * cb, tiles * column.tileBytes, peer(fromL1 ? 0 : 1),
                peer(kSide - 1), kSide - 1);
    } else {
      core.receive(noc, 2 * cb, sender);
    }
    core.add(noc, PushBack, cb, tiles);
  }

  void multiply(CoreScript &core, bool isLast) const {
    constexpr size_t kMath = CoreScript::kMath, kPack = CoreScript::kPack;
    core.add(kMath, WaitFront, kLeft, depth * rows);
    core.add(kMath, WaitFront, kRight, depth * cols);
    for (uint32_t tile = 0; tile < rows * cols; tile += subblock()) {
      core.add(kMath, DstAcquire);
      if (isLast) {
        core.add(kMath, Configure);
        core.math(TwOp::Copy, subblock(), subblock() * kBf16Tile);
        core.add(kMath, Configure);
      }
      core.math(TwOp::Matmul, depth * subblock(),
                depth * (subRows + 2) * column.tileBytes);
      if (isLast) {
        core.pack(kResult, subblock(), column.tileBytes);
        continue;
      }
      core.add(kMath, DstCommit);
      core.add(kPack, DstWait);
      // Accumulating reads each tile as well as writing it, as bf16.
      core.add(kPack, Pack, 0, subblock() * 2 * kBf16Tile);
      core.add(kPack, DstRelease);
    }
    core.add(kMath, PopFront, kLeft, depth * rows);
    core.add(kMath, PopFront, kRight, depth * cols);
  }

  Column column;
  Blocking blocking;
  uint32_t rows, cols, depth, steps, subRows;
  uint32_t page = 0;
  /// For the first output block and, where there are more, for the first two.
  std::vector<Script> scripts;
};

} // namespace

void addMatmuls(Timings &timings) {
  for (size_t i = 0; i < std::size(kShapes); ++i) {
    const Shape &shape = kShapes[i];
    for (size_t j = 0; j < std::size(kColumns); ++j) {
      const Column &column = kColumns[j];
      double flops = 2.0 * shape.m * shape.k * shape.n;
      // Whole shapes are held out, so the error is that on shapes never seen.
      timings.push_back(
          {"Large matmul",
           fmt::format("{}x{}x{} {} {}", shape.m, shape.k, shape.n,
                       column.format, EnumNameMathFidelity(column.fidelity)),
           flops / (shape.tflops[j] * 1e12) * kClockHz, i % 2 == 0,
           Matmul(shape, column)});
    }
  }
}

} // namespace tilewright::perf
