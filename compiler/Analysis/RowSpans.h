#pragma once

#include "compiler/Analysis/TileRead.h"

namespace mlir::tt {

/// The rows of a face are adjacent in memory. Where a read takes them in order,
/// as a shift or a reshape does, one transfer can move a span of several.
struct RowSpans {
  /// Nothing unless spans would be much fewer than rows.
  static std::optional<RowSpans> find(const TileRead &read);

  /// A span ends where `value`, which grows by `slope` with each row, passes a
  /// multiple of `period`.
  struct End {
    AffineExpr value;
    int64_t period;
    int64_t slope;
  };

  /// In a tile, on average.
  double count = 1;
  SmallVector<End, 4> ends;
  /// Of each, if they are all alike, and otherwise 0.
  int64_t length = 0;
};

} // namespace mlir::tt
