#include "compiler/Analysis/AttentionPlan.h"

#include "compiler/Analysis/CostModel.h"
#include "compiler/Dialect/TT/DeviceLayout.h"

#include <numeric>

namespace mlir::tt {
namespace {

int64_t countBlockBytes(const AttentionProblem &p, const AttentionPlan &plan) {
  int64_t wide = getTileBytes(DataType::Float32);
  // Scores and logits; the sums, as they are carried and gathered; and what
  // each query has one tile of. Then the weights, the keys' flags, and the
  // operands.
  int64_t own = (1 + p.hasScoring) * plan.blockKeys +
                (4 + plan.team.countCores()) * p.valueDepth + 10;
  return plan.blockQueries * (own * wide + plan.blockKeys * p.tileBytes) +
         plan.blockKeys * p.tileBytes +
         2 * p.tileBytes *
             (plan.blockQueries * p.keyDepth +
              plan.blockKeys * (p.keyDepth + p.valueDepth));
}

/// The steps of the busiest team, and its items.
std::pair<int64_t, int64_t> countWork(const AttentionProblem &p,
                                      const AttentionPlan &plan,
                                      const Target &target) {
  int64_t blocks = llvm::divideCeilSigned(p.queries, plan.blockQueries);
  int64_t items = p.batch * blocks;
  int64_t teams =
      countElements(plan.team.getCores(items, target)) / plan.team.countCores();
  int64_t most = llvm::divideCeilSigned(items, teams);
  if (!p.reach || plan.team.countCores() > 1) {
    return {most * llvm::divideCeilSigned(p.keys, plan.blockKeys *
                                                      plan.team.countCores()),
            most};
  }
  // The steps before each item, in one turn of the ring.
  Shape before = {0};
  for (int64_t block = 0; block < blocks; ++block) {
    before.push_back(before.back() + p.countSteps(block * plan.stride % blocks,
                                                  plan.blockQueries,
                                                  plan.blockKeys));
  }
  auto countBefore = [&](int64_t team) {
    int64_t item = items * team / teams;
    return item / blocks * before.back() + before[item % blocks];
  };
  int64_t steps = 0;
  for (int64_t team = 0; team < teams; ++team) {
    steps = std::max(steps, countBefore(team + 1) - countBefore(team));
  }
  return {steps, most};
}

} // namespace

int64_t findRun(int64_t count, int64_t slots) {
  return count % slots == 0 ? slots : findRun(count, slots - 1);
}

int64_t AttentionProblem::countSteps(int64_t queryBlock, int64_t blockQueries,
                                     int64_t blockKeys) const {
  int64_t lastKey = (queryBlock + 1) * blockQueries * kTileSide - 1 + *reach;
  return std::min(lastKey / kTileSide, keys - 1) / blockKeys + 1;
}

AttentionPlan AttentionPlan::choose(const AttentionProblem &problem,
                                    const Target &target) {
  constexpr int64_t kMostQueries = 8;
  constexpr int64_t kMostKeys = 24;
  constexpr int64_t kMostStride = 128;
  // Tensors may take a quarter of L1, and the other buffers need some.
  int64_t room =
      (target.chip.getL1Size() - target.chip.getL1UnreservedBase()) * 5 / 8;
  AttentionPlan best;
  double bestCycles = HUGE_VAL;
  auto consider = [&](AttentionPlan plan) {
    int64_t blocks = llvm::divideCeilSigned(problem.queries, plan.blockQueries);
    bool isUneven = problem.reach && plan.team.countCores() == 1;
    for (; plan.stride == 1 ||
           (isUneven && plan.stride < std::min(blocks, kMostStride));
         ++plan.stride) {
      if (std::gcd(plan.stride, blocks) != 1) {
        continue;
      }
      auto [steps, items] = countWork(problem, plan, target);
      if (double cycles = estimateCycles(problem, plan, steps, items, target);
          cycles < bestCycles) {
        best = plan;
        bestCycles = cycles;
      }
    }
  };
  for (int64_t queries = 1; queries <= std::min(problem.queries, kMostQueries);
       ++queries) {
    for (int64_t keys = 1; keys <= std::min(problem.keys, kMostKeys); ++keys) {
      for (int64_t cores = 1; cores <= target.cols; ++cores) {
        AttentionPlan plan{queries, keys, {1, cores}};
        if (countBlockBytes(problem, plan) <= room) {
          consider(plan);
        }
      }
    }
  }
  return best;
}

} // namespace mlir::tt
