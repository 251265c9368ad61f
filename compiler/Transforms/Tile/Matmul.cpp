#include "compiler/Transforms/Tile/Matmul.h"

namespace mlir::tt::tile {

/// The load of a factor that does not depend on `other`.
static LoadOp matchFactor(Value factor, Value other) {
  if (auto unpack = factor.getDefiningOp<UnpackOp>();
      unpack && !unpack.getTransposed()) {
    factor = unpack.getPages();
  }
  auto load = factor.getDefiningOp<LoadOp>();
  return load && !llvm::is_contained(load.getIvs(), other) ? load : nullptr;
}

/// Whether the prologue is the same for every tile, gives nothing but the lhs,
/// and can be shared by a team.
static bool checkPrologue(const Matmul &matmul, ParallelOp parallel,
                          TileBuilder &b) {
  Operation *last = matmul.computedLhs;
  auto isWithin = [&](Operation *user) {
    return !last->isBeforeInBlock(
        last->getBlock()->findAncestorOpInBlock(*user));
  };
  return countElements(parallel.getCounts().drop_back()) == 1 &&
         getPagesType(last->getResult(0)).getLane() == LaneType::BF16 &&
         llvm::none_of(parallel.getIvs().back().getUsers(), isWithin) &&
         llvm::all_of(matmul.getPrologue(),
                      [&](Operation &op) {
                        return &op == last
                                   ? op.getResult(0).getNumUses() ==
                                         matmul.sums.size()
                                   : llvm::all_of(op.getUsers(), isWithin);
                      }) &&
         countSharedSteps(matmul.getPrologue(), b) ==
             matmul.loop.getCounts()[0];
}

/// Adds the sum that gives `next`, if it is one.
static bool addSum(Matmul &matmul, Value init, Value carried, Value next,
                   TileBuilder &b) {
  ValueRange ivs = cast<ParallelOp>(matmul.loop->getParentOp()).getIvs();
  Operation *product = next.getDefiningOp();
  auto start = init.getDefiningOp<FillOp>();
  bool isSum = isa_and_present<ProductOp>(product) ||
               (isa_and_present<ExactProductOp>(product) &&
                matmul.loop.getNumResults() == 1);
  if (!isSum || product->getOperand(0) != carried || !start ||
      start.getValue() != b.getF32FloatAttr(0) ||
      start.getType().getCount() != 1) {
    return false;
  }
  LoadOp rhs = matchFactor(product->getOperand(2), ivs.drop_back().back());
  matmul.sums.push_back({product, rhs});
  if (matmul.computedLhs) {
    AffineExpr k = matmul.loop.getCounts()[0] == 1
                       ? b.constant(0)
                       : b.getExpr(matmul.loop.getIvs()[0]);
    return rhs && product->getOperand(1) == matmul.computedLhs.getResult() &&
           b.getIndex(cast<Indexed>(product))[0] == k;
  }
  LoadOp lhs = matchFactor(product->getOperand(1), ivs.back());
  LoadOp earlier = std::exchange(matmul.lhs, lhs);
  return lhs && rhs && (!earlier || earlier == lhs);
}

std::optional<Matmul> Matmul::match(ParallelOp parallel, TileBuilder &b) {
  auto blocks = llvm::to_vector(parallel.getOps<CollectOp>());
  Matmul found{{}, {}, blocks.empty() ? nullptr : blocks.back(), {}, {}};
  OpRange rest(blocks.empty() ? parallel.getBody()->begin()
                              : ++blocks.back()->getIterator(),
               parallel.getBody()->end());
  auto loops = llvm::filter_to_vector(llvm::make_pointer_range(rest),
                                      llvm::IsaPred<ForOp>);
  auto stores =
      llvm::filter_to_vector(llvm::make_pointer_range(*parallel.getBody()),
                             llvm::IsaPred<StoreOp, ScatterOp>);
  if (loops.size() != 1 || stores.size() != 1 || parallel.getIvs().size() < 2 ||
      llvm::any_of(rest, llvm::IsaPred<IfChangedOp, ProductOp>)) {
    return std::nullopt;
  }
  found.loop = cast<ForOp>(loops[0]);
  found.store = cast<Indexed>(stores[0]);
  if (found.loop.getCounts().size() != 1 || found.loop.getNumResults() == 0 ||
      getPagesType(stores[0]->getOperand(0)).getCount() != 1 ||
      !b.isIndexedBy(found.store, parallel) ||
      ArrayRef(getStoredGrid(stores[0])) != parallel.getCounts()) {
    return std::nullopt;
  }
  Block *body = found.loop.getBody();
  for (auto [init, carried, next] :
       llvm::zip(found.loop.getInits(), found.loop.getCarried(),
                 body->getTerminator()->getOperands())) {
    if (!addSum(found, init, carried, next, b)) {
      return std::nullopt;
    }
  }
  auto others = llvm::count_if(
      *body, std::not_fn(llvm::IsaPred<LoadOp, UnpackOp, tile::YieldOp>));
  return others == std::ssize(found.sums) &&
                 (!found.computedLhs || checkPrologue(found, parallel, b))
             ? std::optional(found)
             : std::nullopt;
}

OpRange Matmul::getPrologue() const {
  Block::iterator first = loop->getBlock()->begin();
  return {first, computedLhs ? ++computedLhs->getIterator() : first};
}

SmallVector<Operation *> Matmul::getEpilogue() const {
  return llvm::filter_to_vector(
      llvm::make_pointer_range(
          OpRange(getPrologue().end(), --loop->getBlock()->end())),
      [&](Operation *op) { return op != loop; });
}

} // namespace mlir::tt::tile
