#include "compiler/Dialect/Core/Access.h"

#include "compiler/Dialect/Core/CoreOps.h"

#include "mlir/IR/IntegerSet.h"

namespace mlir::tt {

static void rewrite(Access &access, function_ref<AffineExpr(AffineExpr)> fn) {
  auto apply = [&](SmallVectorImpl<AffineExpr> &index) {
    llvm::transform(index, index.begin(), fn);
  };
  for (Access::Piece &piece : access.pieces) {
    apply(piece.index);
    for (Constraint &constraint : piece.guard) {
      constraint.expr = fn(constraint.expr);
    }
  }
  for (Access::Lookup &lookup : access.lookups) {
    apply(lookup.index);
  }
}

Access Access::of(Value source, ArrayRef<int64_t> shape,
                  ArrayRef<AffineExpr> index) {
  Access access{llvm::to_vector(shape),
                {Piece{source, {}, llvm::to_vector(index), {}}},
                {}};
  access.simplify();
  return access;
}

Access Access::ofRemap(Operation *op) {
  auto remap = cast<core::RemapOp>(op);
  auto resultsOf = [](Attribute map) {
    return llvm::to_vector(cast<AffineMapAttr>(map).getValue().getResults());
  };
  Access access;
  access.shape = llvm::to_vector(getTensorType(op->getResult(0)).getShape());
  for (auto [source, map, guard] :
       llvm::zip(remap.getSources(), remap.getMaps(), remap.getGuards())) {
    Piece &piece = access.pieces.emplace_back();
    piece.source = source;
    piece.index = resultsOf(map);
    IntegerSet set = cast<IntegerSetAttr>(guard).getValue();
    for (auto [expr, isEq] :
         llvm::zip(set.getConstraints(), set.getEqFlags())) {
      piece.guard.push_back({expr, isEq});
    }
  }
  for (auto [indices, map, limit] : llvm::zip(
           remap.getIndices(), remap.getIndexMaps(), remap.getIndexLimits())) {
    access.lookups.push_back({indices, resultsOf(map), limit});
  }
  access.simplify();
  return access;
}

Access Access::at(ArrayRef<int64_t> newShape,
                  ArrayRef<AffineExpr> index) const {
  Access result = *this;
  result.shape = llvm::to_vector(newShape);
  rewrite(result, [&](AffineExpr expr) { return expr.replaceDims(index); });
  result.simplify();
  return result;
}

std::optional<Access> Access::inlineSource(unsigned position,
                                           const Access &inner) const {
  // Lookups are read before any guard is tested, so none may hide behind one.
  if (!inner.lookups.empty() && !isPlain()) {
    return std::nullopt;
  }
  const Piece &outer = pieces[position];
  Access inlined = inner;
  rewrite(inlined,
          [&](AffineExpr expr) { return expr.replaceDims(outer.index); });
  for (Piece &piece : inlined.pieces) {
    llvm::append_range(piece.guard, outer.guard);
  }
  Access result = *this;
  result.pieces.insert(result.pieces.erase(&result.pieces[position]),
                       inlined.pieces.begin(), inlined.pieces.end());
  llvm::append_range(result.lookups, inlined.lookups);
  result.simplify();
  return result;
}

Access Access::composePlainly() const {
  auto remap =
      isPlain() ? pieces[0].source.getDefiningOp<core::RemapOp>() : nullptr;
  if (!remap) {
    return *this;
  }
  Access next = *inlineSource(0, ofRemap(remap));
  return next.isPlain() && !next.isTooIntricate() ? next.composePlainly()
                                                  : *this;
}

void Access::simplify() {
  // A lookup in a tensor of one value is that value.
  for (size_t k = lookups.size(); k-- > 0;) {
    if (auto splat =
            dyn_cast_if_present<IntegerAttr>(getSplat(lookups[k].indices))) {
      MLIRContext *context = splat.getContext();
      int64_t value =
          splat.getValue().isNegative() && !splat.getType().isUnsignedInteger()
              ? 0
              : splat.getValue().getLimitedValue(lookups[k].limit);
      SmallVector<AffineExpr> symbols(lookups.size() - 1);
      bindSymbolsList(context, MutableArrayRef(symbols));
      symbols.insert(symbols.begin() + k,
                     getAffineConstantExpr(value, context));
      lookups.erase(&lookups[k]);
      rewrite(*this,
              [&](AffineExpr expr) { return expr.replaceSymbols(symbols); });
    }
  }
  IndexDomain domain = getDomain();
  rewrite(*this, [&](AffineExpr expr) { return domain.simplify(expr); });
  SmallVector<Piece, 1> live;
  for (Piece &piece : pieces) {
    bool never = false;
    llvm::erase_if(piece.guard, [&](const Constraint &constraint) {
      auto [min, max] = domain.getRange(constraint.expr);
      never |= max < 0 || (constraint.isEquality && min > 0);
      return min >= 0 && (!constraint.isEquality || max == 0);
    });
    if (never && (&piece != &pieces.back() || !live.empty())) {
      continue;
    }
    if (TypedAttr splat = piece.source ? getSplat(piece.source) : nullptr) {
      piece = {nullptr, splat, {}, piece.guard};
    }
    live.push_back(piece);
    if (piece.guard.empty()) {
      break;
    }
  }
  live.back().guard.clear();
  pieces = std::move(live);
}

bool Access::isPlain() const {
  return pieces.size() == 1 && pieces[0].source && lookups.empty();
}

bool Access::isIdentity() const {
  Value source = pieces[0].source;
  return isPlain() && getTensorType(source).getShape() == ArrayRef(shape) &&
         *this == of(source, shape, getDims(source.getContext(), shape.size()));
}

bool Access::dependsOn(unsigned dim) const {
  bool found = false;
  Access copy = *this;
  rewrite(copy, [&](AffineExpr expr) {
    found |= expr.isFunctionOfDim(dim);
    return expr;
  });
  return found;
}

bool Access::isTooIntricate() const {
  constexpr int kMaxNodes = 128;
  int most = 0;
  Access copy = *this;
  rewrite(copy, [&](AffineExpr expr) {
    int nodes = 0;
    expr.walk([&](AffineExpr) { ++nodes; });
    most = std::max(most, nodes);
    return expr;
  });
  return most > kMaxNodes;
}

IndexDomain Access::getDomain() const {
  return {shape, llvm::map_to_vector(lookups, [](const Lookup &lookup) {
            return lookup.limit + 1;
          })};
}

Value Access::createRemap(OpBuilder &builder, Location loc,
                          RankedTensorType type) const {
  unsigned rank = shape.size();
  auto mapOf = [&](ArrayRef<AffineExpr> index, unsigned symbols) {
    return AffineMap::get(rank, symbols, index, builder.getContext());
  };
  SmallVector<Value> sources;
  SmallVector<AffineMap> maps;
  SmallVector<IntegerSet> guards;
  for (Piece piece : pieces) {
    if (!piece.source) {
      auto scalar = RankedTensorType::get({}, type.getElementType());
      piece.source = core::ConstantOp::create(
          builder, loc, DenseElementsAttr::get(scalar, Attribute(piece.fill)));
    }
    if (piece.guard.empty()) {
      piece.guard.push_back({builder.getAffineConstantExpr(0), true});
    }
    sources.push_back(piece.source);
    maps.push_back(mapOf(piece.index, lookups.size()));
    guards.push_back(IntegerSet::get(
        rank, lookups.size(),
        llvm::map_to_vector(piece.guard, [](Constraint c) { return c.expr; }),
        llvm::map_to_vector(piece.guard,
                            [](Constraint c) { return c.isEquality; })));
  }
  SmallVector<Value> indices;
  SmallVector<AffineMap> indexMaps;
  SmallVector<int64_t> limits;
  for (const Lookup &lookup : lookups) {
    indices.push_back(lookup.indices);
    indexMaps.push_back(mapOf(lookup.index, 0));
    limits.push_back(lookup.limit);
  }
  return core::RemapOp::create(builder, loc, type, sources, maps, guards,
                               indices, indexMaps, limits);
}

} // namespace mlir::tt
