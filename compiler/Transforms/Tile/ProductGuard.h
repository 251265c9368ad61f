#pragma once

#include "compiler/Dialect/Tile/TileBuilder.h"

namespace mlir::tt::tile {

/// The matrix unit reads NaN and infinity as large numbers, which a small
/// factor hides. A guard flags the rows of the lhs and the columns of the rhs
/// that have one. One more step of K then multiplies the flags by a large
/// number, so that the results that they touch overflow, and `tile.finish`
/// makes those NaN.
class ProductGuard {
public:
  ProductGuard(TileBuilder &b, ProgramOp program) : b(b), program(program) {}

  /// A tile of flags for each of `count` lines of `depth` tiles of `operand`.
  /// They add to the `earlier` flags, if there are any.
  Value flag(Value operand, Line lines, int64_t count, int64_t depth,
             Value earlier,
             function_ref<AffineExpr(AffineExpr line, AffineExpr k)> tileAt);

  /// Spoils `sums`, whose first tile is at `row` and `column` of the flags, and
  /// which are laid out as those of `like`. The rhs may have no flags.
  Value spoil(Value sums, ProductOp like, Value lhsFlags, AffineExpr row,
              Value rhsFlags, AffineExpr column);

  /// Guards one product by itself.
  void guard(ProductOp product);

private:
  Value getLarge();

  TileBuilder &b;
  ProgramOp program;
  Value large;
};

} // namespace mlir::tt::tile
