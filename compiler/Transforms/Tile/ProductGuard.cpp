#include "compiler/Transforms/Tile/ProductGuard.h"

namespace mlir::tt::tile {

/// Enough to outweigh any sum. Past 2^28, the later fidelity phases would align
/// the overflowed sum to their own exponent, and shift it away to zero.
constexpr float kLarge = 0x1p8F;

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

Value ProductGuard::spoil(Value sums, ProductOp like, Value lhsFlags,
                          AffineExpr row, Value rhsFlags, AffineExpr column) {
  auto add = [&](ProductOp product) {
    product.setTransposed(like.getTransposed());
    product.setColumns(like.getColumns());
    sums = product;
  };
  add(b.product(sums, lhsFlags, row, getLarge(), b.constant(0)));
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
