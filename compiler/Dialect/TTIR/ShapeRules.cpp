#include "compiler/Dialect/TTIR/ShapeRules.h"

#include "compiler/Support/Elements.h"
#include "mlir/Dialect/Traits.h"

namespace mlir::tt::ttir {

FailureOr<int64_t> checkAxis(Operation *op, int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank) {
    return op->emitOpError("axis ")
           << axis << " is out of range for rank " << rank;
  }
  return wrapAxis(axis, rank);
}

FailureOr<Axes> checkAxes(Operation *op, ArrayRef<int64_t> axes, int64_t rank) {
  Axes wrapped;
  for (int64_t given : axes) {
    FailureOr<int64_t> axis = checkAxis(op, given, rank);
    if (failed(axis)) {
      return failure();
    }
    if (llvm::is_contained(wrapped, *axis)) {
      return op->emitOpError("names axis ") << *axis << " twice";
    }
    wrapped.push_back(*axis);
  }
  return wrapped;
}

LogicalResult checkRank(Operation *op, Value value, StringRef role,
                        int64_t rank) {
  if (getRank(value) == rank) {
    return success();
  }
  return op->emitOpError("needs its ")
         << role << " to have rank " << rank << ", but its shape is "
         << formatShape(getShape(value));
}

LogicalResult checkCount(Operation *op, Value value, StringRef role,
                         int64_t count) {
  if (!value || countElements(getShape(value)) == count) {
    return success();
  }
  return op->emitOpError("needs ")
         << count << " elements in its " << role << ", whose shape is "
         << formatShape(getShape(value));
}

LogicalResult checkShape(Operation *op, Value value, StringRef role,
                         ArrayRef<int64_t> shape) {
  if (getShape(value) == shape) {
    return success();
  }
  return op->emitOpError("needs its ")
         << role << " to have shape " << formatShape(shape) << ", not "
         << formatShape(getShape(value));
}

LogicalResult checkList(Operation *op, StringRef name, ArrayRef<int64_t> list,
                        size_t count, int64_t least) {
  if (list.size() != count) {
    return op->emitOpError("needs ")
           << count << " entries in '" << name << "', but has " << list.size();
  }
  if (llvm::any_of(list, [&](int64_t entry) { return entry < least; })) {
    return op->emitOpError("needs '") << name << "' to be at least " << least
                                      << ", but it is " << formatShape(list);
  }
  return success();
}

LogicalResult checkResult(Operation *op, FailureOr<Shape> inferred,
                          unsigned result) {
  if (failed(inferred)) {
    return failure();
  }
  Shape declared(getShape(op->getResult(result)));
  if (declared == *inferred || (inferred->empty() && declared == Shape{1})) {
    return success();
  }
  InFlightDiagnostic error = op->emitOpError("gives shape ")
                             << formatShape(*inferred) << ", but ";
  if (op->getNumResults() > 1) {
    error << "result " << result << " ";
  }
  return error << "is declared " << formatShape(declared);
}

LogicalResult checkBroadcastsTo(Operation *op, StringRef role,
                                ArrayRef<int64_t> shape,
                                ArrayRef<int64_t> target) {
  Shape common;
  if (OpTrait::util::getBroadcastedShape(shape, target, common) &&
      target.equals(common)) {
    return success();
  }
  return op->emitOpError("cannot broadcast its ")
         << role << " from " << formatShape(shape) << " to "
         << formatShape(target);
}

FailureOr<Shape> inferBroadcast(Operation *op, ArrayRef<int64_t> a,
                                ArrayRef<int64_t> b) {
  Shape common;
  if (!OpTrait::util::getBroadcastedShape(a, b, common)) {
    return op->emitOpError("cannot broadcast ")
           << formatShape(a) << " with " << formatShape(b);
  }
  return common;
}

FailureOr<Shape> inferMatmul(Operation *op, ArrayRef<int64_t> a,
                             ArrayRef<int64_t> b, bool transposeA,
                             bool transposeB) {
  if (a.empty() || b.empty()) {
    return op->emitOpError("cannot multiply a tensor of rank 0");
  }
  ArrayRef<int64_t> left = a.take_back(2);
  ArrayRef<int64_t> right = b.take_back(2);
  int64_t columns = transposeA ? left.front() : left.back();
  int64_t rows = transposeB ? right.back() : right.front();
  if (columns != rows) {
    return op->emitOpError("multiplies ")
           << columns << " columns of " << formatShape(a) << " with " << rows
           << " rows of " << formatShape(b);
  }
  FailureOr<Shape> shape =
      inferBroadcast(op, a.drop_back(left.size()), b.drop_back(right.size()));
  if (succeeded(shape) && left.size() == 2) {
    shape->push_back(transposeA ? left.back() : left.front());
  }
  if (succeeded(shape) && right.size() == 2) {
    shape->push_back(transposeB ? right.front() : right.back());
  }
  return shape;
}

Axes getReducedAxes(Operation *reduction) {
  int64_t rank = getRank(reduction->getOperand(0));
  Attribute given = reduction->getAttr("dim_arg");
  if (!given) {
    return llvm::to_vector(llvm::seq(rank));
  }
  Axes axes = getIntegers(given);
  for (int64_t &axis : axes) {
    axis = wrapAxis(axis, rank);
  }
  llvm::sort(axes);
  return axes;
}

bool isSet(Operation *op, StringRef name) {
  auto flag = op->getAttrOfType<BoolAttr>(name);
  return flag && flag.getValue();
}

} // namespace mlir::tt::ttir
