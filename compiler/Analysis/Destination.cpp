#include "compiler/Analysis/Destination.h"

namespace mlir::tt {
namespace {

using Index = SmallVector<AffineExpr>;

bool usesSymbols(AffineExpr expr) {
  return expr
      .walk([](AffineExpr part) {
        return WalkResult(failure(isa<AffineSymbolExpr>(part)));
      })
      .wasInterrupted();
}

/// Where a guard holds. The corner may depend on lookups.
struct Box {
  Index corner;
  Shape shape;
};

std::optional<Box> findBox(const Access &access, MLIRContext *context) {
  IndexDomain domain = access.getDomain();
  size_t rank = access.shape.size();
  std::array<Index, 2> ends = {Index(rank), Index(rank)};
  for (auto [expr, isEquality] : access.pieces[0].guard) {
    auto dims =
        llvm::filter_to_vector(llvm::seq<unsigned>(rank), [&](unsigned dim) {
          return expr.isFunctionOfDim(dim);
        });
    if (dims.size() != 1) {
      return std::nullopt;
    }
    // It is `dim - first` or `last - dim`.
    AffineExpr dim = getAffineDimExpr(dims[0], context);
    AffineExpr bound = domain.simplify(dim - expr);
    bool isLast = bound.isFunctionOfDim(dims[0]);
    bound = isLast ? domain.simplify(dim + expr) : bound;
    for (bool end : {false, true}) {
      if ((isEquality || end == isLast) &&
          (bound.isFunctionOfDim(dims[0]) ||
           std::exchange(ends[end][dims[0]], bound))) {
        return std::nullopt;
      }
    }
  }
  Box box;
  for (auto [first, last, size] : llvm::zip(ends[0], ends[1], access.shape)) {
    box.corner.push_back(first ? first : getAffineConstantExpr(0, context));
    auto length = dyn_cast<AffineConstantExpr>(domain.simplify(
        (last ? last + 1 : getAffineConstantExpr(size, context)) -
        box.corner.back()));
    if (!length || length.getValue() < 1) {
      return std::nullopt;
    }
    box.shape.push_back(length.getValue());
  }
  return box;
}

/// The same elements in the fewest tiles, with rows as long as that allows.
Shape compact(ArrayRef<int64_t> shape) {
  Shape best = atLeast2D(shape);
  for (size_t split = 1; split < shape.size(); ++split) {
    Shape matrix{countElements(shape.take_front(split)),
                 countElements(shape.drop_front(split))};
    if (countElements(getTileGrid(matrix)) < countElements(getTileGrid(best))) {
      best = matrix;
    }
  }
  return best;
}

} // namespace

std::optional<Destination> Destination::ofUpdate(const Access &access,
                                                 const Target &target) {
  if (access.pieces.size() != 2 || !access.pieces[0].source ||
      !access.pieces[1].source ||
      !Access::of(access.pieces[1].source, access.shape, access.pieces[1].index)
           .isIdentity()) {
    return std::nullopt;
  }
  Value updated = access.pieces[1].source;
  MLIRContext *context = updated.getContext();
  std::optional<Box> box = findBox(access, context);
  if (!box) {
    return std::nullopt;
  }
  Shape shape = compact(box->shape);
  Index place(reshapeView(context, box->shape, shape).map.getResults());
  for (auto [position, first] : llvm::zip(place, box->corner)) {
    position = position + first;
  }
  Access::Piece written{updated, {}, place, {}};
  for (auto [position, size] : llvm::zip(place, access.shape)) {
    written.guard.append({{position, false}, {size - 1 - position, false}});
  }
  TypedAttr dropped = Builder(context).getZeroAttr(getElementType(updated));
  Destination found{
      access.pieces[0].source,
      {},
      {shape, {written, {nullptr, dropped, {}, {}}}, access.lookups},
      /*isUpdate=*/true};
  IndexDomain domain = found.access.getDomain();
  auto restate = [&](Index index) {
    for (AffineExpr &expr : index) {
      expr = domain.simplify(expr.replaceDims(place));
    }
    return index;
  };
  found.index = restate(access.pieces[0].index);
  for (Access::Lookup &lookup : found.access.lookups) {
    lookup.index = restate(lookup.index);
    if (llvm::any_of(lookup.index, usesSymbols)) {
      return std::nullopt;
    }
  }
  found.access.simplify();
  if (llvm::any_of(found.index, usesSymbols) ||
      found.access.pieces[0].source != updated ||
      found.access.isTooIntricate()) {
    return std::nullopt;
  }
  TileRead write = planWrite(found.access, /*isUpdate=*/true, target);
  return write.needsCache() || shape.back() % write.runStep != 0
             ? std::nullopt
             : std::optional(found);
}

std::optional<Destination> Destination::ofPermutation(const Access &access,
                                                      Value result,
                                                      const Target &target) {
  std::optional<Index> inverse = invert(access);
  Value source = access.pieces[0].source;
  if (!inverse || getRank(source) < 2) {
    return std::nullopt;
  }
  Destination found{source, getDims(source.getContext(), getRank(source)),
                    Access::of(result, getShape(source), *inverse),
                    /*isUpdate=*/false};
  return found.access.isTooIntricate() ||
                 planWrite(found.access, /*isUpdate=*/false, target)
                     .needsCache()
             ? std::nullopt
             : std::optional(found);
}

std::optional<Index> invert(const Access &access) {
  int64_t count = countElements(access.shape);
  if (!access.isPlain() || access.shape.empty() ||
      getRank(access.pieces[0].source) == 0 ||
      countElements(getShape(access.pieces[0].source)) != count) {
    return std::nullopt;
  }
  ArrayRef<int64_t> shape = getShape(access.pieces[0].source);
  MLIRContext *context = access.pieces[0].source.getContext();
  // From a position in the result to one in the source.
  AffineExpr forward =
      linearizeIndex(access.pieces[0].index, shape)
          .replaceDims(splitIndex(getAffineDimExpr(0, context), access.shape));
  auto at = [&](int64_t position) {
    return AffineMap::get(1, 0, forward).compose(position)[0];
  };
  // Such a function permutes digits. A few of its values tell what they are.
  Index dims = getDims(context, shape.size());
  AffineExpr flat = linearizeIndex(dims, shape);
  AffineExpr backward = getAffineConstantExpr(0, context);
  for (int64_t unit = 1; unit < count;) {
    int64_t stride = at(unit);
    int64_t left = count / unit;
    int64_t radix = left;
    for (int64_t factor = 1; factor * factor <= left; ++factor) {
      for (int64_t other : {factor, left / factor}) {
        if (left % factor == 0 && other > 1 && other < radix &&
            at(unit * other) != stride * other) {
          radix = other;
        }
      }
    }
    if (stride < 1) {
      return std::nullopt;
    }
    backward = backward + flat.floorDiv(stride) % radix * unit;
    unit *= radix;
  }
  IndexDomain domain{Shape(shape)};
  Index inverse = splitIndex(domain.simplify(backward), access.shape);
  for (AffineExpr &expr : inverse) {
    expr = domain.simplify(expr);
  }
  return access.at(shape, inverse).isIdentity() ? std::optional(inverse)
                                                : std::nullopt;
}

} // namespace mlir::tt
