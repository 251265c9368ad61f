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

  /// The same for a block of a product's rhs, whose tiles are stored by K.
  Value flagRhs(Value block, bool transposed, int64_t columns, int64_t depth,
                Value earlier);

  /// The flags of all cores `along` a line of the team.
  Value share(Value flags, Line along);

  /// Spoils `sums`, whose first tile is at `row` and `column` of the flags, and
  /// which are laid out as those of `like`. Either side may have no flags.
  Value spoil(Value sums, ProductOp like, Value lhsFlags, AffineExpr row,
              Value rhsFlags, AffineExpr column);

  /// Enough to outweigh any sum. Past 2^28, the later fidelity phases would
  /// align the overflowed sum to their own exponent, and shift it away to zero.
  static constexpr float kLarge = 0x1p8F;
  /// A row of tiles of that.
  Value getLarge();

  /// Guards one product by itself.
  void guard(ProductOp product);

private:
  TileBuilder &b;
  ProgramOp program;
  Value large;
};

} // namespace mlir::tt::tile
