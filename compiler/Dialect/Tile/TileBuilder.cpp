#include "compiler/Dialect/Tile/TileBuilder.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::tt::tile {

AffineExpr TileBuilder::getExpr(Value iv) {
  AffineExpr &meaning = meanings[iv];
  if (!meaning) {
    auto argument = cast<BlockArgument>(iv);
    meaning = getAffineDimExpr(ivs.size());
    ivs.push_back(iv);
    domain.dims.push_back(cast<Loop>(argument.getOwner()->getParentOp())
                              .getCounts()[argument.getArgNumber()]);
  }
  return meaning;
}

Exprs TileBuilder::getIndex(Indexed op) {
  Exprs dims = llvm::map_to_vector(OperandRange(op.getIvsMutable()),
                                   [&](Value iv) { return getExpr(iv); });
  return llvm::map_to_vector(op.getMap().getResults(), [&](AffineExpr expr) {
    return domain.simplify(expr.replaceDims(dims));
  });
}

bool TileBuilder::isIndexedBy(Indexed op, Loop loop) {
  return llvm::equal(getIndex(op), loop.getIvs(),
                     [&](AffineExpr expr, Value iv) {
                       AffineExpr variable = getExpr(iv);
                       return expr == domain.simplify(variable);
                     });
}

void TileBuilder::setIndex(Indexed op, ArrayRef<AffineExpr> index) {
  AffineMap map =
      domain.simplify(AffineMap::get(ivs.size(), 0, index, context));
  llvm::SmallBitVector unused = getUnusedDimsBitVector(map);
  SmallVector<Value> used;
  for (auto [dim, iv] : llvm::enumerate(ivs)) {
    if (!unused[dim]) {
      used.push_back(iv);
    }
  }
  op.getIvsMutable().assign(used);
  op.setMap(compressDims(map, unused));
}

void TileBuilder::bind(ValueRange variables, ArrayRef<AffineExpr> exprs) {
  for (auto [iv, expr] : llvm::zip_equal(variables, exprs)) {
    meanings[iv] = expr;
  }
}

Operation *TileBuilder::copy(Operation &op, IRMapping &values) {
  Operation *result = clone(op, values);
  result->walk([&](Indexed each) { setIndex(each, getIndex(each)); });
  return result;
}

Exprs TileBuilder::enter(Loop loop, TypeRange carried) {
  SmallVector<Type> types(loop.getCounts().size(), getIndexType());
  llvm::append_range(types, carried);
  createBlock(&loop->getRegion(0), {}, types,
              SmallVector<Location>(types.size(), getLoc()));
  return llvm::map_to_vector(loop.getIvs(),
                             [&](Value iv) { return getExpr(iv); });
}

ParallelOp TileBuilder::parallel(ArrayRef<int64_t> counts,
                                 function_ref<void(Exprs)> body) {
  auto op =
      ParallelOp::create(*this, counts, DenseI64ArrayAttr(), IntegerAttr());
  InsertionGuard guard(*this);
  body(enter(op, {}));
  YieldOp::create(*this);
  return op;
}

ValueRange
TileBuilder::loop(ArrayRef<int64_t> counts, ValueRange inits,
                  function_ref<SmallVector<Value>(Exprs, ValueRange)> body) {
  auto op = ForOp::create(*this, inits.getTypes(), counts, inits);
  InsertionGuard guard(*this);
  Exprs at = enter(op, inits.getTypes());
  YieldOp::create(*this, body(at, op.getCarried()));
  return op.getResults();
}

void TileBuilder::loop(ArrayRef<int64_t> counts,
                       function_ref<void(Exprs)> body) {
  loop(counts, {}, [&](const Exprs &at, ValueRange) {
    body(at);
    return SmallVector<Value>();
  });
}

Value TileBuilder::accumulate(ArrayRef<int64_t> counts, Value init,
                              function_ref<Value(Exprs, Value)> body) {
  return loop(counts, init, [&](const Exprs &at, ValueRange carried) {
    return SmallVector<Value>{body(at, carried[0])};
  })[0];
}

Value TileBuilder::collect(ArrayRef<int64_t> counts,
                           function_ref<Value(Exprs)> body, Value onto,
                           int64_t room) {
  // The body tells the type.
  auto op = CollectOp::create(*this, getNoneType(), counts, onto);
  InsertionGuard guard(*this);
  Value piece = body(enter(op, {}));
  YieldOp::create(*this, piece);
  PagesType each = getPagesType(piece);
  op->getResult(0).setType(getType<PagesType>(
      each.getLane(), std::max(room, each.getCount() * countElements(counts)),
      ttkernel::CBType()));
  return op;
}

LoadOp TileBuilder::load(Value source, ArrayRef<AffineExpr> index) {
  // Only a change of layout has a type that the device cannot compute in.
  LaneType lane = getLaneType(getElementType(source)).value_or(LaneType::U32);
  return indexed<LoadOp>(getType<PagesType>(lane, 1, ttkernel::CBType()),
                         source, index);
}

StoreOp TileBuilder::store(Value pages, ArrayRef<AffineExpr> index) {
  return indexed<StoreOp>({}, pages, index);
}

UnpackOp TileBuilder::unpack(Value pages, AffineExpr first,
                             std::optional<LaneType> lane, int64_t count) {
  return indexed<UnpackOp>(
      getType<DstType>(lane.value_or(getPagesType(pages).getLane()), count),
      pages, first);
}

Value TileBuilder::pack(Value tiles, std::optional<LaneType> lane) {
  DstType type = getDstType(tiles);
  return PackOp::create(*this,
                        getType<PagesType>(lane.value_or(type.getLane()),
                                           type.getCount(), ttkernel::CBType()),
                        tiles);
}

Value TileBuilder::fill(TypedAttr value, LaneType lane, int64_t count) {
  return FillOp::create(*this, getType<DstType>(lane, count),
                        castScalar(value, getScalarType(context, lane)),
                        /*cleared=*/false, IntegerAttr());
}

ApplyOp TileBuilder::apply(Fn fn, ValueRange operands, LaneType lane) {
  return ApplyOp::create(
      *this, getType<DstType>(lane, getDstType(operands[0]).getCount()), fn,
      operands,
      /*plain=*/false, IntegerAttr());
}

Value TileBuilder::convert(Value tiles, LaneType lane) {
  return getDstType(tiles).getLane() == lane ? tiles
                                             : apply(Fn::Typecast, tiles, lane);
}

Value TileBuilder::applyPlain(Fn fn, Value x, Value y) {
  ApplyOp op = apply(fn, {x, y}, LaneType::F32);
  op.setPlain(true);
  return op;
}

Value TileBuilder::mask(Value tile, ArrayRef<AffineExpr> index,
                        ArrayRef<int64_t> size, TypedAttr value) {
  auto op = indexed<MaskOp>(tile.getType(), tile, index);
  op.setSize(size);
  op.setValueAttr(value);
  return op;
}

int64_t TileBuilder::countPeers(Line along) {
  Operation *around = getInsertionBlock()->getParentOp();
  auto team = isa<ParallelOp>(around) ? cast<ParallelOp>(around)
                                      : around->getParentOfType<ParallelOp>();
  return team.getCounts()[along == Line::Rows ? 2 : 1];
}

GatherOp TileBuilder::gather(Value pages, Line along) {
  PagesType own = getPagesType(pages);
  return GatherOp::create(*this,
                          getType<PagesType>(own.getLane(),
                                             countPeers(along) * own.getCount(),
                                             ttkernel::CBType()),
                          pages, along);
}

Value TileBuilder::combine(int64_t count, Value init, Fn fn, bool plain,
                           function_ref<Value(AffineExpr)> term) {
  // So many fit DST beside the total, and the SFPU can take them in one pass.
  constexpr int64_t kRun = 3;
  auto takeIn = [&](Value soFar, AffineExpr first, int64_t terms) {
    for (int64_t offset : llvm::seq(terms)) {
      ApplyOp next =
          apply(fn, {soFar, term(first + offset)}, getDstType(init).getLane());
      next.setPlain(plain);
      soFar = next;
    }
    return soFar;
  };
  Value total = count < kRun ? init
                             : accumulate(
                                   count / kRun, init,
                                   [&](const Exprs &at, Value soFar) {
                                     return takeIn(soFar, at[0] * kRun, kRun);
                                   });
  return takeIn(total, constant(count - count % kRun), count % kRun);
}

Value TileBuilder::combineInTeam(Value pages, Fn fn, bool plain, bool forFirst,
                                 ArrayRef<Line> lines) {
  int64_t tiles = getPagesType(pages).getCount();
  for (Line along : lines) {
    int64_t cores = countPeers(along);
    if (cores == 1) {
      continue;
    }
    GatherOp all = gather(pages, along);
    all.setForFirst(forFirst);
    pages = collect(tiles, [&](const Exprs &tile) {
      return pack(combine(cores - 1, unpack(all, tile[0]), fn, plain,
                          [&](AffineExpr core) {
                            return unpack(all, (core + 1) * tiles + tile[0]);
                          }));
    });
  }
  return pages;
}

void TileBuilder::leaveToFirst(Indexed store, AffineExpr member) {
  // The others' tiles are past the end.
  Exprs index = getIndex(store);
  index[0] = index[0] + member * getStoredGrid(store)[0];
  setIndex(store, index);
}

ProductOp TileBuilder::product(Value sums, Value lhs, AffineExpr lhsTile,
                               Value rhs, AffineExpr rhsTile) {
  return indexed<ProductOp>(sums.getType(), {sums, lhs, rhs},
                            {lhsTile, rhsTile});
}

} // namespace mlir::tt::tile
