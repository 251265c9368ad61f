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
    Value flags =
        earlier ? b.unpack(earlier, line[0], LaneType::F32) : b.zeros();
    auto take = [&](AffineExpr k) -> Value {
      return b.unpack(operand, tileAt(line[0], k), LaneType::F32);
    };
    // Two tiles at a time cost little more than one.
    if (depth > 1) {
      flags = b.accumulate(depth / 2, flags, [&](const Exprs &k, Value soFar) {
        Value first = take(k[0] * 2);
        return FlagOp::create(b, soFar, first, take(k[0] * 2 + 1), lines,
                              IntegerAttr());
      });
    }
    if (depth % 2 != 0) {
      flags = FlagOp::create(b, flags, take(b.constant(depth - 1)), Value(),
                             lines, IntegerAttr());
    }
    return b.pack(flags, LaneType::BF16);
  });
}

Value ProductGuard::flagRhs(Value block, bool transposed, int64_t columns,
                            int64_t depth, Value earlier) {
  return flag(
      block, transposed ? Line::Rows : Line::Columns, columns, depth, earlier,
      [&](AffineExpr line, AffineExpr k) { return k * columns + line; });
}

Value ProductGuard::share(Value flags, Line along) {
  // Those that the compute kernel read at each step cannot go to the writer.
  Value own = b.collect(getPagesType(flags).getCount(), [&](const Exprs &at) {
    return b.pack(b.unpack(flags, at[0], LaneType::F32), LaneType::BF16);
  });
  return b.gather(own, along);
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
