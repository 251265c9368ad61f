#pragma once

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

namespace mlir::tt {

using Shape = SmallVector<int64_t>;
using Axes = SmallVector<int64_t>;

inline RankedTensorType getTensorType(Value value) {
  return cast<RankedTensorType>(value.getType());
}

inline ArrayRef<int64_t> getShape(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

inline int64_t getRank(Value value) { return getShape(value).size(); }

inline int64_t countElements(ArrayRef<int64_t> shape) {
  return ShapedType::getNumElements(shape);
}

inline bool isEmpty(Value value) { return countElements(getShape(value)) == 0; }

/// As in `[2, 3]`.
std::string formatShape(ArrayRef<int64_t> shape);

/// The entries of `values` at `axes`.
Shape pick(ArrayRef<int64_t> values, ArrayRef<int64_t> axes);

/// The axes below `rank` that are not in `axes`.
Axes getOtherAxes(int64_t rank, ArrayRef<int64_t> axes);

template <typename... Lists> Shape join(const Lists &...lists) {
  Shape joined;
  (llvm::append_range(joined, lists), ...);
  return joined;
}

/// Makes an axis that is known to be in range count from the front.
inline int64_t wrapAxis(int64_t axis, int64_t rank) {
  return axis < 0 ? axis + rank : axis;
}

Shape inferReduction(ArrayRef<int64_t> shape, ArrayRef<int64_t> axes,
                     bool keepAxes);

} // namespace mlir::tt
