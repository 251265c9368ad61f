#pragma once

#include "compiler/Dialect/TT/Target.h"
#include "compiler/Support/Shapes.h"

namespace mlir::tt {

/// A rectangle of cores that work on one item together.
struct Team {
  /// The fastest for rows that are reduced in `steps`, in a matrix of that
  /// `height`. It depends on the shape alone, so that fusion does not change
  /// the order of a sum.
  static Team forRows(int64_t items, int64_t steps, int64_t height,
                      const Target &target);

  int64_t countCores() const { return rows * cols; }
  /// The teams that the grid holds.
  int64_t countTeams(const Target &target) const {
    return (target.rows / rows) * (target.cols / cols);
  }
  /// The rows and columns of the grid that the teams for `items` take.
  Shape getCores(int64_t items, const Target &target) const;

  int64_t rows = 1;
  int64_t cols = 1;
};

} // namespace mlir::tt
