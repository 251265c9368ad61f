#pragma once

#include "compiler/Analysis/Team.h"

namespace mlir::tt {

/// A batch of matrix products, counted in tiles. Where several share their lhs,
/// the sizes and cycles of a tile are those of them all.
struct MatmulProblem {
  int64_t sums;
  int64_t batch;
  int64_t rows;
  int64_t cols;
  int64_t depth;
  /// The rows in use of a tile.
  int64_t height;
  /// Whether each group works out the lhs for itself.
  bool computesLhs;
  /// Whether the rhs is stored with K last.
  bool isTransposed;
  int64_t lhsTileBytes;
  int64_t rhsTileBytes;
  int64_t resultTileBytes;
  /// What the epilogue keeps for each column of a block.
  int64_t columnBytes;
  /// Whether the lhs and the result are both in L1.
  bool isInL1;
  /// The share of a tensor that each row of cores holds, or 0 if its pages are
  /// spread all over.
  double lhsBand;
  double resultBand;
  /// Of partial sums.
  int64_t partialTileBytes;
  /// Whether each core looks through the lhs for NaN and infinity, and through
  /// how many tiles of rhs for each step and column.
  bool isGuarded;
  int64_t guardedRhs;
  int64_t dstSlots;
  /// Of one product of two tiles.
  double productCycles;
  /// For one tile of the result.
  double epilogueCycles;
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
/// subblocks that fit DST. The blocks of one row of cores are adjacent in the
/// matrix, as are the pages that it holds of a tensor in runs.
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
  /// A matrix of one row of tiles may have too few columns to go round. So many
  /// rows of cores then each take a part of K, and add up their sums.
  int64_t parts = 1;

  Team getTeam() const { return {groupRows * parts, groupCols}; }
  /// The tiles of K that each core takes.
  int64_t getDepth(const MatmulProblem &problem) const {
    return llvm::divideCeilSigned(problem.depth, parts);
  }

  /// The rows of lhs, or columns of rhs, that each core checks for NaN and
  /// infinity. The cores that multiply the same ones may share them out.
  int64_t countCheckedRows(const MatmulProblem &problem) const;
  int64_t countCheckedCols(const MatmulProblem &problem) const;

  /// Whether the reader feeds the lhs, and not the writer. It takes the larger.
  bool readsMoreLhs(const MatmulProblem &problem) const;
  /// The columns of the grid whose reader had better be on NoC 1.
  int64_t countSwappedColumns(const MatmulProblem &problem,
                              const Target &target) const;

  /// The fastest plan that fits L1, if any does.
  static std::optional<MatmulPlan> choose(const MatmulProblem &problem,
                                          const Target &target);
};

} // namespace mlir::tt
