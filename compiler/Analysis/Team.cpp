#include "compiler/Analysis/Team.h"

#include "compiler/Analysis/CostModel.h"

namespace mlir::tt {

Team Team::forRows(int64_t items, int64_t steps, int64_t height,
                   const Target &target) {
  Team best;
  for (int64_t rows = 1; rows <= target.rows; ++rows) {
    for (int64_t cols = 1; cols <= target.cols; ++cols) {
      if (estimateRows(items, steps, height, {rows, cols}, target) <
          estimateRows(items, steps, height, best, target)) {
        best = {rows, cols};
      }
    }
  }
  return best;
}

Shape Team::getCores(int64_t items, const Target &target) const {
  int64_t across = std::min(target.cols / cols, items);
  int64_t down =
      std::min(target.rows / rows, llvm::divideCeilSigned(items, across));
  return {down * rows, across * cols};
}

} // namespace mlir::tt
