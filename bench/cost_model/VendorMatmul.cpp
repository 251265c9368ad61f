// The published results come from the vendor's kernels, not ours, so this
// writes out the events of their algorithm. Blocks of the left operand go along
// rows of cores on NoC 1, those of the right down columns on NoC 0, and the
// packer accumulates partial results in L1.

#include "bench/cost_model/Published.h"
#include "runtime/devices/Trace.h"
#include "runtime/devices/simulator/include/tilewright/sim/abi.h"

namespace tilewright::perf {
namespace {

using enum TraceEvent::Kind;

constexpr uint32_t kSide = 8;
constexpr uint32_t kBanks = 12;
constexpr uint32_t kDstTiles = 8;
enum Cb : uint8_t { kLeft, kRight, kResult };

struct Blocks {
  explicit Blocks(const PublishedRow &row)
      : rows(row.m / kSide / row.outputBlocks),
        cols(row.n / kSide / row.outputBlocks),
        depth(row.k / kSide / row.kBlocks), steps(row.k / depth) {}

  uint32_t rows, cols, depth, steps;
};

/// Writes the streams of one core.
class CoreWriter {
public:
  CoreWriter(const PublishedRow &row, CoreTrace &trace)
      : row(row), block(row), at(trace.core), streams(trace.streams) {}

  void outputBlock() {
    for (uint32_t step = 0; step < block.steps; ++step) {
      share(kLeft, step);
      share(kRight, step);
      multiply(step + 1 == block.steps);
    }
    for (uint32_t i = 0; !row.sharded && i < subblocks(); ++i) {
      add(0, WaitFront, kResult, subRows() * subCols());
      for (uint32_t tile = 0; tile < subRows() * subCols(); ++tile) {
        add(0, DramWrite, nextBank(), row.tileBytes);
      }
      add(0, WriteBarrier);
      add(0, PopFront, kResult, subRows() * subCols());
    }
  }

private:
  uint32_t subCols() const { return 2; }
  uint32_t subRows() const {
    return std::min(block.rows, kDstTiles / subCols());
  }
  uint32_t subblocks() const {
    return block.rows * block.cols / (subRows() * subCols());
  }
  uint8_t nextBank() { return (at.x + at.y * kSide + pages++) % kBanks; }

  void add(size_t stream, TraceEvent::Kind kind, uint8_t unit = 0,
           uint32_t amount = 0, uint32_t address = 0, uint8_t first = 0,
           uint8_t last = 0) {
    streams[stream].push_back({kind, unit, first, last, amount, address});
  }

  void share(Cb cb, uint32_t step) {
    bool left = cb == kLeft;
    size_t noc = left;
    auto peer = [&](uint32_t i) -> uint8_t {
      return left ? at.y * kSide + i : i * kSide + at.x;
    };
    bool fromL1 = left && row.sharded;
    uint32_t sender = fromL1 ? step / row.kBlocks : 0;
    uint32_t tiles = block.depth * (left ? block.rows : block.cols);
    uint32_t ready = 2 * cb, valid = ready + 1;

    add(noc, ReserveBack, cb, tiles);
    if ((left ? at.x : at.y) == sender) {
      for (uint32_t tile = 0; !fromL1 && tile < tiles; ++tile) {
        add(noc, DramRead, nextBank(), row.tileBytes);
      }
      add(noc, ReadBarrier);
      add(noc, SemaphoreWait, 0, kSide - 1, ready);
      add(noc, SemaphoreSet, 0, 0, ready);
      add(noc, L1Write, 0, tiles * row.tileBytes, 0, peer(0), peer(kSide - 1));
      add(noc, SemaphoreSignal, 0, 1, valid, peer(0), peer(kSide - 1));
    } else {
      add(noc, SemaphoreSet, 0, 0, valid);
      add(noc, SemaphoreIncrement, 1, 1, ready, peer(sender), peer(sender));
      add(noc, SemaphoreWait, 0, 1, valid);
    }
    add(noc, PushBack, cb, tiles);
  }

  void multiply(bool isLast) {
    constexpr size_t kMath = CoreTrace::Math, kPack = CoreTrace::Pack;
    // Accumulating reads each tile as well as writing it, as bf16.
    constexpr uint32_t kPartialBytes = 2 * 2048;
    uint32_t tiles = subRows() * subCols();
    add(kMath, WaitFront, kLeft, block.depth * block.rows);
    add(kMath, WaitFront, kRight, block.depth * block.cols);
    for (uint32_t i = 0; i < subblocks(); ++i) {
      add(kMath, DstAcquire);
      if (isLast) {
        add(kMath, Configure);
        add(kMath, Unpack, 0, tiles * 2048);
        add(kMath, Math, uint8_t(TwOp::Copy), tiles);
        add(kMath, Configure);
      }
      add(kMath, Unpack, 0,
          block.depth * (subRows() + subCols()) * row.tileBytes);
      add(kMath, Math, uint8_t(TwOp::Matmul), block.depth * tiles);
      add(kMath, DstCommit);
      add(kPack, DstWait);
      add(kPack, Pack, 0, tiles * (isLast ? row.tileBytes : kPartialBytes));
      add(kPack, DstRelease);
      if (isLast) {
        add(kPack, PushBack, kResult, tiles);
      }
    }
    add(kMath, PopFront, kLeft, block.depth * block.rows);
    add(kMath, PopFront, kRight, block.depth * block.cols);
  }

  const PublishedRow &row;
  Blocks block;
  CoreCoord at;
  decltype(CoreTrace::streams) &streams;
  uint32_t pages = 0;
};

} // namespace

VendorMatmul::VendorMatmul(const PublishedRow &row) : row(row) {
  Blocks block(row);
  fb::TensixConfigT config;
  config.math_fidelity = row.fidelity;
  launch.kernels.push_back({{}, config, {0, 0, kSide, kSide}, {}});
  launch.circularBuffers = {
      {.index = kLeft, .pageCount = 2 * block.depth * block.rows},
      {.index = kRight, .pageCount = 2 * block.depth * block.cols}};

  for (uint32_t count = 1; count <= std::min(2U, row.outputBlocks); ++count) {
    LaunchTrace &trace = *traces.emplace_back(std::make_shared<LaunchTrace>());
    for (uint32_t index = 0; index < kSide * kSide; ++index) {
      trace.cores.emplace_back().core = {index % kSide, index / kSide};
      CoreWriter writer(row, trace.cores.back());
      for (uint32_t i = 0; i < count; ++i) {
        writer.outputBlock();
      }
    }
  }
}

double VendorMatmul::modelledTflops(const FittedCosts &costs) const {
  double cycles = estimate(launch, *traces.front(), costs)->cycles;
  if (traces.size() > 1) {
    // Each further output block takes as long as the second.
    double second = estimate(launch, *traces.back(), costs)->cycles - cycles;
    cycles += second * (row.outputBlocks * row.outputBlocks - 1);
  }
  constexpr double kFlopsPerTileProduct = 2 * 32 * 32 * 32;
  return kFlopsPerTileProduct * row.m * row.k * row.n * kClockHz / cycles /
         1e12;
}

} // namespace tilewright::perf
