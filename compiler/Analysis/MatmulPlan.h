#pragma once

#include "compiler/Dialect/TT/Target.h"

namespace mlir::tt {

/// A batch of matrix products, counted in tiles. Where several share their lhs,
/// the sizes and cycles of a tile are those of them all.
struct MatmulProblem {
  int64_t sums;
  int64_t batch;
  int64_t rows;
  int64_t cols;
  int64_t depth;
  int64_t lhsTileBytes;
  int64_t rhsTileBytes;
  int64_t resultTileBytes;
  /// Of partial sums.
  int64_t partialTileBytes;
  /// Whether each core looks through the lhs for NaN and infinity, and through
  /// how many tiles of rhs for each step and column.
  bool isGuarded;
  int64_t guardedRhs;
  int64_t dstSlots;
  /// Of one product of two tiles.
  double productCycles;
  /// What is left for the operands, the partial sums and the guard.
  int64_t l1Bytes;

  auto operator<=>(const MatmulProblem &) const = default;
};

/// How a matmul is spread over the grid, in tiles.
///
/// The cores form rectangular groups. A group takes one item at a time: a
/// panel of the result, of which each core owns a block. The first core of each
/// row multicasts the lhs along it, and the first of each column the rhs. A
/// core goes through K in steps of `blockDepth`, and through its block in
/// subblocks that fit DST.
struct MatmulPlan {
  int64_t groupRows;
  int64_t groupCols;
  int64_t blockRows;
  int64_t blockCols;
  int64_t blockDepth;
  int64_t subblockRows;
  int64_t subblockCols;
  /// Items down and across one matrix.
  int64_t panelRows;
  int64_t panelCols;

  /// The rows of lhs, or columns of rhs, that each core checks for NaN and
  /// infinity. The cores that multiply the same ones may share them out.
  int64_t countCheckedRows(const MatmulProblem &problem) const;
  int64_t countCheckedCols(const MatmulProblem &problem) const;

  /// The fastest plan that fits L1, if any does.
  static std::optional<MatmulPlan> choose(const MatmulProblem &problem,
                                          const Target &target);
};

} // namespace mlir::tt
