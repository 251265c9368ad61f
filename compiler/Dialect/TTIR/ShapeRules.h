// TTIR's shape rules. Each reports a fault on the op it is given.

#pragma once

#include "compiler/Support/Shapes.h"

#include "mlir/IR/Operation.h"

namespace mlir::tt::ttir {

FailureOr<int64_t> checkAxis(Operation *op, int64_t axis, int64_t rank);

/// Also checks that no axis is repeated.
FailureOr<Axes> checkAxes(Operation *op, ArrayRef<int64_t> axes, int64_t rank);

LogicalResult checkRank(Operation *op, Value value, StringRef role,
                        int64_t rank);

/// Checks the count of elements. Passes if there is no `value`.
LogicalResult checkCount(Operation *op, Value value, StringRef role,
                         int64_t count);

LogicalResult checkShape(Operation *op, Value value, StringRef role,
                         ArrayRef<int64_t> shape);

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

/// The axes of a valid op with the trait `Reduction`: ascending, not negative.
Axes getReducedAxes(Operation *reduction);

/// Reads a boolean attribute that defaults to false.
bool isSet(Operation *op, StringRef name);

} // namespace mlir::tt::ttir
