#include "compiler/Analysis/MatmulPlan.h"

#include "compiler/Analysis/CostModel.h"

namespace mlir::tt {
namespace {

constexpr int64_t kMaxBlockDepth = 16;
constexpr int64_t kMaxBlockSide = 16;
/// A guard keeps a bf16 tile for each row and column of a block.
constexpr int64_t kFlagBytes = 2048;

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
  int64_t lines = plan.blockRows + plan.blockCols * p.guardedRhs;
  bool hasSteps = plan.blockDepth < p.depth;
  // Shared flags are gathered in f32, and then packed for the matrix unit.
  auto gathered = [](int64_t all, int64_t own, int64_t cores) {
    return own < all ? own * (3 * cores + 2) * kFlagBytes : 0;
  };
  return gathered(plan.blockRows, plan.countCheckedRows(p), plan.groupCols) +
         gathered(plan.blockCols, plan.countCheckedCols(p), plan.groupRows) +
         2 * plan.blockDepth *
             (plan.blockRows * p.lhsTileBytes +
              plan.blockCols * p.rhsTileBytes) +
         (hasSteps ? plan.blockRows * plan.blockCols * p.partialTileBytes : 0) +
         (p.isGuarded ? lines * kFlagBytes * (hasSteps ? 3 : 1) : 0);
}

int64_t countChecked(int64_t lines, int64_t cores, int64_t depth) {
  return estimateGuard(lines, divideUp(lines, cores), cores, depth) <
                 estimateGuard(lines, lines, cores, depth)
             ? divideUp(lines, cores)
             : lines;
}

} // namespace

int64_t MatmulPlan::countCheckedRows(const MatmulProblem &problem) const {
  return countChecked(blockRows, problem.isGuarded ? groupCols : 1,
                      problem.depth);
}

int64_t MatmulPlan::countCheckedCols(const MatmulProblem &problem) const {
  // Two products have no circular buffers to spare for it.
  return countChecked(
      blockCols, problem.guardedRhs == 1 && problem.sums == 1 ? groupRows : 1,
      problem.depth);
}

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
