#include "compiler/Support/Indexing.h"

namespace mlir::tt {

SmallVector<AffineExpr> getDims(MLIRContext *context, unsigned count,
                                unsigned first) {
  return llvm::map_to_vector(llvm::seq(first, first + count), [&](unsigned d) {
    return getAffineDimExpr(d, context);
  });
}

AffineExpr flattenIndex(MLIRContext *context, ArrayRef<AffineExpr> index,
                        ArrayRef<int64_t> shape) {
  AffineExpr position = getAffineConstantExpr(0, context);
  for (auto [axis, length] : llvm::enumerate(shape)) {
    if (length != 1) {
      position =
          position + index[axis] * countElements(shape.drop_front(axis + 1));
    }
  }
  return position;
}

SmallVector<AffineExpr> splitIndex(AffineExpr position,
                                   ArrayRef<int64_t> shape) {
  SmallVector<AffineExpr> index;
  for (auto [axis, length] : llvm::enumerate(shape)) {
    AffineExpr part = position.floorDiv(
        std::max<int64_t>(1, countElements(shape.drop_front(axis + 1))));
    bool isOutermost =
        length != 1 && countElements(shape.take_front(axis)) == 1;
    index.push_back(isOutermost || length == 0 ? part : part % length);
  }
  return index;
}

View reshapeView(MLIRContext *context, ArrayRef<int64_t> from,
                 ArrayRef<int64_t> to) {
  SmallVector<AffineExpr> dims = getDims(context, to.size());
  SmallVector<AffineExpr> index;
  if (countElements(from) == 0) {
    index.assign(from.size(), getAffineConstantExpr(0, context));
    return {Shape(to), AffineMap::get(to.size(), 0, index, context)};
  }
  // Runs of axes that hold the same elements are mapped on their own, so that
  // an axis which the reshape leaves alone has no division.
  for (size_t i = 0, j = 0; i < from.size();) {
    size_t sources = 1;
    size_t targets = 0;
    auto surplus = [&] {
      return countElements(from.slice(i, sources)) -
             countElements(to.slice(j, targets));
    };
    while (surplus() != 0) {
      ++(surplus() > 0 ? targets : sources);
    }
    index.append(
        splitIndex(flattenIndex(context, ArrayRef(dims).slice(j, targets),
                                to.slice(j, targets)),
                   from.slice(i, sources)));
    i += sources;
    j += targets;
  }
  return {Shape(to), AffineMap::get(to.size(), 0, index, context)};
}

View reshapeView(const View &view, ArrayRef<int64_t> to) {
  View outer = reshapeView(view.map.getContext(), view.shape, to);
  return {outer.shape, view.map.compose(outer.map)};
}

View permuteView(MLIRContext *context, ArrayRef<int64_t> from,
                 ArrayRef<int64_t> order) {
  SmallVector<AffineExpr> index(from.size());
  for (auto [target, source] : llvm::enumerate(order)) {
    index[source] = getAffineDimExpr(target, context);
  }
  return {pick(from, order), AffineMap::get(from.size(), 0, index, context)};
}

View broadcastView(MLIRContext *context, ArrayRef<int64_t> from,
                   ArrayRef<int64_t> to) {
  SmallVector<AffineExpr> index;
  for (size_t axis = to.size() - from.size(); int64_t length : from) {
    index.push_back(length == to[axis] ? getAffineDimExpr(axis, context)
                                       : getAffineConstantExpr(0, context));
    ++axis;
  }
  return {Shape(to), AffineMap::get(to.size(), 0, index, context)};
}

} // namespace mlir::tt
