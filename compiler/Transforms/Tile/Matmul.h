#pragma once

#include "compiler/Transforms/Tile/SplitRows.h"

namespace mlir::tt::tile {

/// A body for [batch..., i, j] that sums products over k, and then stores that
/// tile, perhaps after an epilogue. Several sums share their lhs. A matrix with
/// one row of tiles may have a *prologue*, which computes all of that lhs.
struct Matmul {
  static std::optional<Matmul> match(ParallelOp parallel, TileBuilder &b);

  struct Sum {
    /// A ProductOp or an ExactProductOp.
    Operation *product;
    LoadOp rhs;
  };

  OpRange getPrologue() const;
  /// All the other ops, but for the loop.
  SmallVector<Operation *> getEpilogue() const;

  mutable ForOp loop;
  /// It has one of these.
  LoadOp lhs;
  CollectOp computedLhs;
  SmallVector<Sum, 1> sums;
  /// A StoreOp or a ScatterOp.
  Indexed store;
};

} // namespace mlir::tt::tile
