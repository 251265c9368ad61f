// An update is a remap that takes each element from the update or the cache.

#include "compiler/Transforms/Decompose/Rules.h"

namespace mlir::tt::ttir {

static Value rewrite(GraphBuilder &b, FillCacheOp op) {
  ArrayRef<int64_t> shape = getShape(op.getCache());
  ArrayRef<int64_t> given = getShape(op.getInput());
  int64_t first = op.getBatchOffset();
  SmallVector<AffineExpr> d = b.getDims(4);
  Source update{b.cast(op.getInput(), getElementType(op.getCache())),
                {d[0] - first, d[1], d[2], d[3]}};
  update.guard.requireWithin(d[0], shape[0], first, first + given[0]);
  update.guard.requireWithin(d[2], shape[2], 0, given[2]);
  return b.remap(shape, {update, {op.getCache(), d}});
}

static Value rewrite(GraphBuilder &b, UpdateCacheOp op) {
  ArrayRef<int64_t> shape = getShape(op.getCache());
  ArrayRef<int64_t> given = getShape(op.getInput());
  int64_t userAxis = given[0] == 1 ? 2 : 0;
  int64_t users = given[userAxis];
  int64_t first = op.getBatchOffset();
  SmallVector<AffineExpr> d = b.getDims(4);
  Source update{b.cast(op.getInput(), getElementType(op.getCache())),
                {b.getConstant(0), d[1], b.getConstant(0), d[3]}};
  update.index[userAxis] = d[0] - first;
  update.guard.requireWithin(d[0], shape[0], first, first + users);
  // A lookup is never negative, so it counts from 1, and 0 matches no token.
  update.guard.requireZero(d[2] + 1 - b.getSymbol(0));
  Value ordinals = b.apply(
      Fn::Add, b.position(b.along(op.getUpdateIndex(), 0, 1), shape[2]), 1.0);
  // Even users that are not updated look up a position, so theirs wrap around.
  int64_t count = getShape(ordinals)[0];
  AffineExpr user =
      count == shape[0] ? d[0] : (d[0] + (count - first % count)) % count;
  return b.remap(shape, {update, {op.getCache(), d}},
                 Lookup{ordinals, {user}, shape[2]});
}

/// For each of `count` places, the last of the `targets` that names it,
/// counted from 1, or else 0.
static Value findWriters(GraphBuilder &b, Value targets, int64_t count) {
  targets = b.along(targets, 0, 2);
  Value ordinals = b.apply(Fn::Add, b.iota(getShape(targets), b.getI32()), 1.0);
  Value names = b.apply(Fn::Eq, targets, b.iota(count, b.getI32()));
  return b.along(
      b.reduce(Fn::Maximum, b.apply(Fn::Where, names, ordinals, 0.0), 0), 0, 1);
}

static Value rewrite(GraphBuilder &b, PagedFillCacheOp op) {
  ArrayRef<int64_t> shape = getShape(op.getCache());
  ArrayRef<int64_t> given = getShape(op.getInput());
  int64_t pages = llvm::divideCeilSigned(given[2], shape[2]);
  Source rows{op.getPageTable(), b.getDims(2)};
  SmallVector<Lookup> users;
  if (Value index = op.getBatchIdxTensor()) {
    users.push_back(
        {b.along(index, 0, 1), {rows.index[0]}, getShape(rows.tensor)[0] - 1});
    rows.index[0] = b.getSymbol(0);
  }
  Value targets =
      b.position(b.remap({given[0], pages}, rows, users), shape[0] + 1);

  SmallVector<AffineExpr> d = b.getDims(4);
  AffineExpr writer = b.getSymbol(0) - 1;
  AffineExpr token = writer % pages * shape[2] + d[2];
  Source update{b.cast(op.getInput(), getElementType(op.getCache())),
                {writer.floorDiv(pages), d[1], token, d[3]}};
  update.guard.requireNonNegative(writer);
  update.guard.requireWithin(token, pages * shape[2], 0, given[2]);
  return b.remap(
      shape, {update, {op.getCache(), d}},
      Lookup{findWriters(b, targets, shape[0]), {d[0]}, given[0] * pages});
}

static Value rewrite(GraphBuilder &b, PagedUpdateCacheOp op) {
  ArrayRef<int64_t> shape = getShape(op.getCache());
  int64_t users = getShape(op.getInput())[1];
  Value table = op.getPageTable();
  if (!table) {
    table = op.getShareCache() ? b.zeros({users, 1}, b.getI32())
                               : b.iota({users, 1}, b.getI32());
  }
  int64_t pages = getShape(table)[1];
  auto tokens = static_cast<double>(shape[2]);
  Value position =
      b.position(b.along(op.getUpdateIndex(), 0, 1), pages * shape[2]);
  AffineExpr user = b.getDims(1)[0];
  Value page =
      b.remap(users, Source{table, {user, b.getSymbol(0).floorDiv(shape[2])}},
              Lookup{position, {user}, pages * shape[2] - 1});
  Value slot = b.apply(
      Fn::Add, b.apply(Fn::Multiply, b.position(page, shape[0] + 1), tokens),
      b.apply(Fn::Remainder, position, tokens));
  slot = b.apply(Fn::Where, b.apply(Fn::Ge, position, 0.0), slot, -1.0);

  SmallVector<AffineExpr> d = b.getDims(4);
  AffineExpr writer = b.getSymbol(0) - 1;
  Source update{b.cast(op.getInput(), getElementType(op.getCache())),
                {b.getConstant(0), writer, d[1], d[3]}};
  update.guard.requireNonNegative(writer);
  return b.remap(shape, {update, {op.getCache(), d}},
                 Lookup{findWriters(b, slot, shape[0] * shape[2]),
                        {d[0] * shape[2] + d[2]},
                        users});
}

Values decomposeCaches(GraphBuilder &b, Operation *op) {
  if (op->hasTrait<CacheUpdate>() && isEmpty(op->getOperand(1))) {
    return {op->getOperand(0)};
  }
  return dispatch<FillCacheOp, PagedFillCacheOp, PagedUpdateCacheOp,
                  UpdateCacheOp>(op,
                                 [&](auto known) { return rewrite(b, known); });
}

} // namespace mlir::tt::ttir
