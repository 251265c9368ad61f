// Shape rules. Those that can fail report on the op they are given.

#pragma once

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

namespace mlir::tt::ttir {

using Shape = SmallVector<int64_t>;
using Axes = SmallVector<int64_t>;

inline ArrayRef<int64_t> getShape(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

inline int64_t getRank(Value value) { return getShape(value).size(); }

inline int64_t countElements(ArrayRef<int64_t> shape) {
  return ShapedType::getNumElements(shape);
}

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

FailureOr<int64_t> checkAxis(Operation *op, int64_t axis, int64_t rank);

/// Also checks that no axis is repeated.
FailureOr<Axes> checkAxes(Operation *op, ArrayRef<int64_t> axes, int64_t rank);

LogicalResult checkRank(Operation *op, Value value, StringRef role,
                        int64_t rank);

/// Checks that an attribute has `count` entries, none of them below `least`.
LogicalResult checkList(Operation *op, StringRef name, ArrayRef<int64_t> list,
                        size_t count, int64_t least = INT64_MIN);

/// Checks that a result is declared as inferred.
LogicalResult checkResult(Operation *op, FailureOr<Shape> inferred,
                          unsigned result = 0);

/// Checks that `shape` broadcasts to `target`, leaving `target` as it is.
LogicalResult checkBroadcastsTo(Operation *op, StringRef role,
                                ArrayRef<int64_t> shape,
                                ArrayRef<int64_t> target);

/// The shape that NumPy broadcasts the two to.
FailureOr<Shape> inferBroadcast(Operation *op, ArrayRef<int64_t> a,
                                ArrayRef<int64_t> b);

FailureOr<Shape> inferMatmul(Operation *op, ArrayRef<int64_t> a,
                             ArrayRef<int64_t> b, bool transposeA,
                             bool transposeB);

Shape inferReduction(ArrayRef<int64_t> shape, ArrayRef<int64_t> axes,
                     bool keepAxes);

/// The axes of a valid op with the trait `Reduction`: ascending, not negative.
Axes getReducedAxes(Operation *reduction);

/// Reads a boolean attribute that defaults to false.
bool isSet(Operation *op, StringRef name);

} // namespace mlir::tt::ttir
