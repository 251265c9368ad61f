#include "compiler/Analysis/MatmulPlan.h"

#include "compiler/Analysis/CostModel.h"
#include "schema/Costs.h"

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
  bool hasSteps = plan.blockDepth < plan.getDepth(p);
  auto gathered = [](int64_t all, int64_t own, int64_t cores) {
    return own < all ? own * (cores + 1) * kFlagBytes : 0;
  };
  int64_t shares =
      plan.parts > 1 ? (plan.parts + 1) * p.dstSlots * p.partialTileBytes : 0;
  return shares +
         gathered(plan.blockRows, plan.countCheckedRows(p), plan.groupCols) +
         gathered(plan.blockCols, plan.countCheckedCols(p), plan.groupRows) +
         2 * plan.blockDepth *
             (!p.computesLhs * plan.blockRows * p.lhsTileBytes +
              plan.blockCols * p.rhsTileBytes) +
         plan.blockCols * p.columnBytes +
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

bool MatmulPlan::readsMoreLhs(const MatmulProblem &problem) const {
  return !problem.computesLhs &&
         groupRows * blockRows * problem.lhsTileBytes >
             groupCols * blockCols * problem.rhsTileBytes;
}

int64_t MatmulPlan::countSwappedColumns(const MatmulProblem &problem,
                                        const Target &target) const {
  using tilewright::perf::kDramReadBytesPerCycle;
  int64_t columns =
      getTeam().getCores(problem.batch * panelRows * panelCols, target)[1];
  // On NoC 1 a reply ends along its reader's row, and the first row reads all
  // of the rhs.
  if (readsMoreLhs(problem)) {
    return problem.isInL1 && groupRows > 1 ? columns : 0;
  }
  // Where each core streams weights of its own, DRAM can give more than one NoC
  // carries. The slower takes no more than it can in the same time.
  double share = kDramReadBytesPerCycle[1] /
                 (kDramReadBytesPerCycle[0] + kDramReadBytesPerCycle[1]);
  // A short stream would lose more by holding up the lhs.
  constexpr int64_t kLongStream = 4 << 20;
  bool streams =
      problem.rows == 1 && problem.batch == 1 &&
      problem.depth * problem.cols * problem.rhsTileBytes > kLongStream;
  return streams ? static_cast<int64_t>(double(columns) * share) : 0;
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
  auto consider = [&](MatmulPlan plan) {
    chooseSubblock(plan, problem.dstSlots);
    int64_t depth = plan.getDepth(problem);
    for (int64_t limit = kMaxBlockDepth; limit >= 1; limit /= 2) {
      plan.blockDepth = divideUp(depth, divideUp(depth, limit));
      if (getL1Bytes(problem, plan) > problem.l1Bytes) {
        continue;
      }
      double cycles = estimateCycles(problem, plan, target);
      if (!best || cycles < bestCycles) {
        best = plan;
        bestCycles = cycles;
      }
    }
  };
  int64_t mostParts = problem.rows == 1 && !problem.computesLhs
                          ? std::min(target.rows, problem.depth)
                          : 1;
  auto colCuts = getCuts(problem.cols, target.cols);
  for (auto [groupRows, blockRows, panelRows] :
       getCuts(problem.rows, target.rows)) {
    for (auto [groupCols, blockCols, panelCols] : colCuts) {
      for (int64_t parts = 1; parts <= mostParts; ++parts) {
        consider({groupRows, groupCols, blockRows, blockCols, 1, 1, 1,
                  panelRows, panelCols, parts});
      }
    }
  }
  return best;
}

} // namespace mlir::tt
