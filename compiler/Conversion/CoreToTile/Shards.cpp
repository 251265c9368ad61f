#include "compiler/Conversion/CoreToTile/Steps.h"

namespace mlir::tt {

static TypedAttr getPaddingValue(OOBVal padding, Type type) {
  double value = padding == OOBVal::One      ? 1
                 : padding == OOBVal::Inf    ? INFINITY
                 : padding == OOBVal::NegInf ? -INFINITY
                                             : 0;
  if (isa<FloatType>(type)) {
    return FloatAttr::get(type, value);
  }
  return IntegerAttr::get(
      IntegerType::get(type.getContext(), 32),
      static_cast<int32_t>(std::clamp<double>(value, INT32_MIN, INT32_MAX)));
}

Access overShards(const Access &access, RankedTensorType type) {
  DeviceLayout layout(type);
  MLIRContext *context = type.getContext();
  SmallVector<AffineExpr> dims = getDims(context, 4);
  SmallVector<AffineExpr> index(access.shape.size(),
                                getAffineConstantExpr(0, context));
  size_t added = access.shape.size() - type.getRank();
  SmallVector<Constraint> inside;
  for (unsigned axis : {0, 1}) {
    AffineExpr rest = dims[axis] * layout.shard[axis] + dims[2 + axis];
    for (unsigned dim : llvm::reverse(layout.getDimsByStride(axis))) {
      index[added + dim] = rest.floorDiv(layout.strides[axis][dim]);
      inside.push_back({layout.shape[dim] - 1 - index[added + dim], false});
      rest = rest % layout.strides[axis][dim];
    }
    inside.push_back({rest, true});
  }
  Access result = access.at(
      {layout.grid[0], layout.grid[1], layout.shard[0], layout.shard[1]},
      index);
  for (Access::Piece &piece : result.pieces) {
    llvm::append_range(piece.guard, inside);
  }
  result.pieces.push_back(
      {nullptr,
       getPaddingValue(layout.padding, type.getElementType()),
       {},
       {}});
  result.simplify();
  return result;
}

} // namespace mlir::tt
