#include "compiler/Planning/MatmulPlan.h"

namespace mlir::tt {
namespace {

constexpr int64_t kMaxBlockDepth = 16;

// Wormhole's rates, in bytes per cycle, and cycles per tile.
constexpr double kDramRate = 190;
/// The lhs comes over NoC 1, which reads DRAM this many times slower.
constexpr double kLhsSlowdown = 2.4;
constexpr double kReadRate = 22;
constexpr double kMulticastRate = 15;
constexpr double kUnpackRate = 34;
constexpr double kPackRate = 64;
constexpr double kCyclesPerPhase = 16;
constexpr double kHandshakeCycles = 500;
constexpr double kSubblockCycles = 170;
constexpr double kGuardTileCycles = 130;
constexpr double kGuardStepCycles = 450;

int64_t divideUp(int64_t a, int64_t b) { return llvm::divideCeilSigned(a, b); }

/// The largest subblock, then the squarest, which unpacks least per product.
void chooseSubblock(MatmulPlan &plan, int64_t slots) {
  auto merit = [](int64_t rows, int64_t cols) {
    return std::pair(rows * cols, -(rows + cols));
  };
  plan.subblockRows = plan.subblockCols = 1;
  for (int64_t rows = 1; rows <= slots; ++rows) {
    for (int64_t cols = 1; rows * cols <= slots; ++cols) {
      if (plan.blockRows % rows == 0 && plan.blockCols % cols == 0 &&
          merit(rows, cols) > merit(plan.subblockRows, plan.subblockCols)) {
        plan.subblockRows = rows;
        plan.subblockCols = cols;
      }
    }
  }
}

int64_t getL1Bytes(const MatmulProblem &p, const MatmulPlan &plan) {
  bool spills = p.hasEpilogue || plan.blockDepth < p.depth;
  return 2 * plan.blockDepth *
             (plan.blockRows * p.lhsTileBytes +
              plan.blockCols * p.rhsTileBytes) +
         2 * p.dstSlots * p.resultTileBytes +
         (spills ? plan.blockRows * plan.blockCols * p.partialTileBytes : 0);
}

double estimateCycles(const MatmulProblem &p, const MatmulPlan &plan,
                      const Target &target) {
  int64_t groups =
      (target.rows / plan.groupRows) * (target.cols / plan.groupCols);
  int64_t items = p.batch * plan.panelRows * plan.panelCols;
  auto steps = static_cast<double>(divideUp(p.depth, plan.blockDepth));
  auto tiles = static_cast<double>(plan.blockRows * plan.blockCols);
  auto lhsBytes =
      static_cast<double>(plan.blockRows * p.depth * p.lhsTileBytes);
  auto rhsBytes =
      static_cast<double>(plan.blockCols * p.depth * p.rhsTileBytes);
  double resultBytes = tiles * p.resultTileBytes;

  double unpack = double(p.lhsTileBytes) / plan.subblockCols +
                  double(p.rhsTileBytes) / plan.subblockRows;
  double products = p.depth * std::max(kCyclesPerPhase * p.fidelityPhases,
                                       unpack / kUnpackRate);
  double calls =
      (steps - 1) * kSubblockCycles / (plan.subblockRows * plan.subblockCols);
  // The packer reads and writes the partial sums of each step, beside the math.
  double spills = (steps - 1) * 2 * p.partialTileBytes / kPackRate;
  double guard = (plan.blockRows + plan.blockCols) *
                 (p.depth * kGuardTileCycles + steps * kGuardStepCycles);
  double math =
      tiles * std::max(products + calls, spills) + (p.isGuarded ? guard : 0);
  auto feed = [&](double bytes, int64_t cores) {
    return bytes / kReadRate +
           (cores > 1 ? bytes / kMulticastRate + steps * kHandshakeCycles : 0);
  };
  double input =
      std::max(feed(lhsBytes, plan.groupCols), feed(rhsBytes, plan.groupRows));
  // Only the first step's operands, and the results, move while math waits.
  double perCore = divideUp(items, groups) *
                   (std::max(math, input) + std::min(math, input) / steps +
                    resultBytes / kReadRate);
  double dram =
      (items * std::max(lhsBytes * plan.groupRows + rhsBytes * plan.groupCols,
                        lhsBytes * plan.groupRows * kLhsSlowdown) +
       double(p.batch * p.rows * p.cols * p.resultTileBytes)) /
      kDramRate;
  // Between plans of one speed, prefer less traffic and less wasted work.
  double work = items * plan.groupRows * plan.groupCols * math /
                static_cast<double>(target.getCoreCount());
  // DRAM reaches its rate only with requests from all over the grid.
  double busy = static_cast<double>(std::min(items, groups) * plan.groupRows *
                                    plan.groupCols) /
                static_cast<double>(target.getCoreCount());
  return std::max(perCore, dram * (1.25 - 0.25 * busy)) +
         0.25 * (perCore + dram + work);
}

} // namespace

std::optional<MatmulPlan> MatmulPlan::choose(const MatmulProblem &problem,
                                             const Target &target) {
  std::optional<MatmulPlan> best;
  double bestCycles = 0;
  // The ways to cut `tiles` into panels of `cores` blocks.
  auto getCuts = [](int64_t tiles, int64_t maxCores) {
    SmallVector<std::array<int64_t, 3>> cuts;
    for (int64_t cores = 1; cores <= std::min(maxCores, tiles); ++cores) {
      for (int64_t block = 1;
           block <= std::min(kMaxBlockSide, divideUp(tiles, cores)); ++block) {
        cuts.push_back({cores, block, divideUp(tiles, cores * block)});
      }
    }
    return cuts;
  };
  auto colCuts = getCuts(problem.cols, target.cols);
  for (auto [groupRows, blockRows, panelRows] :
       getCuts(problem.rows, target.rows)) {
    for (auto [groupCols, blockCols, panelCols] : colCuts) {
      MatmulPlan plan{groupRows, groupCols, blockRows, blockCols, 1,
                      1,         1,         panelRows, panelCols};
      chooseSubblock(plan, problem.dstSlots);
      for (int64_t limit = kMaxBlockDepth; limit >= 1; limit /= 2) {
        plan.blockDepth =
            divideUp(problem.depth, divideUp(problem.depth, limit));
        if (getL1Bytes(problem, plan) > problem.l1Bytes) {
          continue;
        }
        double cycles = estimateCycles(problem, plan, target);
        if (!best || cycles < bestCycles) {
          best = plan;
          bestCycles = cycles;
        }
      }
    }
  }
  return best;
}

} // namespace mlir::tt
