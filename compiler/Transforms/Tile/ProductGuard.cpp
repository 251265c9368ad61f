#include "compiler/Transforms/Tile/ProductGuard.h"

namespace mlir::tt::tile {

Value ProductGuard::getLarge() {
  if (!large) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(program.getParallel());
    large = b.pack(b.fill(b.getF32FloatAttr(kLarge), LaneType::F32,
                          program.getSlotCount()),
                   LaneType::BF16);
  }
  return large;
}

Value ProductGuard::flag(
    Value operand, Line lines, int64_t count, int64_t depth, Value earlier,
    function_ref<AffineExpr(AffineExpr, AffineExpr)> tileAt) {
  return b.collect(count, [&](const Exprs &line) {
    Value start =
        earlier ? b.unpack(earlier, line[0], LaneType::F32) : b.zeros();
    Value flags = b.accumulate(depth, start, [&](const Exprs &k, Value soFar) {
      return FlagOp::create(
          b, soFar, b.unpack(operand, tileAt(line[0], k[0]), LaneType::F32),
          lines, IntegerAttr());
    });
    return b.pack(flags, LaneType::BF16);
  });
}

Value ProductGuard::flagRhs(Value block, bool transposed, int64_t columns,
                            int64_t depth, Value earlier) {
  return flag(
      block, transposed ? Line::Rows : Line::Columns, columns, depth, earlier,
      [&](AffineExpr line, AffineExpr k) { return k * columns + line; });
}

Value ProductGuard::share(Value flags, Line along, int64_t count) {
  auto repack = [&](Value pages, int64_t tiles, LaneType lane) {
    return b.collect(tiles, [&](const Exprs &at) {
      return b.pack(b.unpack(pages, at[0], LaneType::F32), lane);
    });
  };
  Value own = repack(flags, getPagesType(flags).getCount(), LaneType::F32);
  return repack(b.gather(own, along), count, LaneType::BF16);
}

Value ProductGuard::spoil(Value sums, ProductOp like, Value lhsFlags,
                          AffineExpr row, Value rhsFlags, AffineExpr column) {
  auto add = [&](ProductOp product) {
    product.setTransposed(like.getTransposed());
    product.setColumns(like.getColumns());
    sums = product;
  };
  if (lhsFlags) {
    add(b.product(sums, lhsFlags, row, getLarge(), b.constant(0)));
  }
  if (rhsFlags) {
    add(b.product(sums, getLarge(), b.constant(0), rhsFlags, column));
  }
  return sums;
}

void ProductGuard::guard(ProductOp product) {
  auto columns = static_cast<int64_t>(product.getColumns());
  int64_t count = product.getType().getCount();
  Exprs first = b.getIndex(product);
  b.setLoc(product.getLoc());
  b.setInsertionPoint(product);
  Value lhsFlags =
      flag(product.getLhs(), Line::Rows, count / columns, 1, {},
           [&](AffineExpr line, AffineExpr) {
             return first[0] + line * static_cast<int64_t>(product.getStride());
           });
  Value rhsFlags =
      flag(product.getRhs(),
           product.getTransposed() ? Line::Rows : Line::Columns, columns, 1, {},
           [&](AffineExpr line, AffineExpr) { return first[1] + line; });
  // The matrix unit would also lose a NaN in the sums that it adds to.
  auto alone = cast<ProductOp>(b.clone(*product));
  b.setInsertionPoint(alone);
  alone.getInputMutable().set(b.zeros(count));
  b.setInsertionPoint(product);
  Value spoilt =
      spoil(alone, product, lhsFlags, b.constant(0), rhsFlags, b.constant(0));
  Value finished = FinishOp::create(b, spoilt.getType(), spoilt, IntegerAttr());
  product->replaceAllUsesWith(
      b.apply(Fn::Add, {product.getInput(), finished}, LaneType::F32));
  product.erase();
}

} // namespace mlir::tt::tile
