#pragma once

#include "compiler/Transforms/Tile/Matmul.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::tt::tile {

/// The elementwise work after a matmul, for a core's block of the result.
class Epilogue {
public:
  /// Makes the old loops' variables stand for a row and a column of the block.
  using Mover = std::function<void(AffineExpr, AffineExpr)>;

  Epilogue(TileBuilder &b, const Matmul &matmul, Mover moveTo);

  /// For one tile of the result.
  double estimateCycles() const;
  /// What `prepare` keeps in L1, for each column of the block.
  int64_t countColumnBytes() const;

  /// Has the writer load the rows that are the same all down a block, as a bias
  /// is.
  void prepare(int64_t rows, int64_t columns);

  /// Writes the work for a subblock of that `size`, whose first tile is at
  /// `row` and `column`. `mapSums` gives the sums of one of its tiles their
  /// values. Returns the store.
  Indexed write(AffineExpr row, AffineExpr column, ArrayRef<int64_t> size,
                function_ref<void(AffineExpr tile, IRMapping &)> mapSums);

private:
  TileBuilder &b;
  SmallVector<Operation *> ops;
  Mover moveTo;
  /// The loads that `prepare` makes, and what it made of each.
  llvm::MapVector<LoadOp, Value> rows;
  bool areBroadcast = false;
  int64_t height = 1;
};

} // namespace mlir::tt::tile
