#include "compiler/Dialect/TTIR/TTIROps.h"
#include "compiler/Import/Steps.h"

namespace mlir::tt::import {

using ttir::Shape;

static bool hasPositiveDivisors(AffineExpr expr) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary) {
    return true;
  }
  auto constant = dyn_cast<AffineConstantExpr>(binary.getRHS());
  bool divides = expr.getKind() != AffineExprKind::Add &&
                 expr.getKind() != AffineExprKind::Mul;
  return (!divides || (constant && constant.getValue() > 0)) &&
         hasPositiveDivisors(binary.getLHS()) &&
         hasPositiveDivisors(binary.getRHS());
}

namespace {
/// An index of a remap's result, and values for its symbols.
struct Point {
  /// Gives nothing if an expression overflows.
  std::optional<Shape> evaluate(ArrayRef<AffineExpr> exprs) const {
    auto constants = [&](ArrayRef<int64_t> values) {
      return getAffineConstantExprs(values, context);
    };
    Shape values;
    for (AffineExpr expr : exprs) {
      auto value = dyn_cast<AffineConstantExpr>(
          expr.replaceDimsAndSymbols(constants(index), constants(symbols)));
      if (!value) {
        return std::nullopt;
      }
      values.push_back(value.getValue());
    }
    return values;
  }

  bool meets(IntegerSet guard) const {
    std::optional<Shape> values = evaluate(guard.getConstraints());
    return values && llvm::all_of(llvm::enumerate(*values), [&](auto entry) {
             return guard.isEq(entry.index()) ? entry.value() == 0
                                              : entry.value() >= 0;
           });
  }

  bool isWithin(AffineMap map, Value tensor) const {
    std::optional<Shape> place = evaluate(map.getResults());
    return place && llvm::equal(*place, ttir::getShape(tensor),
                                [](int64_t at, int64_t length) {
                                  return at >= 0 && at < length;
                                });
  }

  MLIRContext *context;
  Shape index;
  Shape symbols;
};
} // namespace

static bool readsWithin(ttir::RemapOp op, const Point &point) {
  unsigned source = 0;
  while (!point.meets(op.getGuard(source))) {
    ++source;
  }
  return point.isWithin(op.getMap(source), op.getSources()[source]) &&
         llvm::all_of(llvm::enumerate(op.getIndices()), [&](auto indices) {
           return point.isWithin(op.getIndexMap(indices.index()),
                                 indices.value());
         });
}

static LogicalResult checkRemap(ttir::RemapOp op) {
  SmallVector<AffineExpr> exprs;
  for (unsigned i : llvm::seq(op.getSources().size())) {
    llvm::append_range(exprs, op.getMap(i).getResults());
    llvm::append_range(exprs, op.getGuard(i).getConstraints());
  }
  for (unsigned i : llvm::seq(op.getIndices().size())) {
    llvm::append_range(exprs, op.getIndexMap(i).getResults());
  }
  if (!llvm::all_of(exprs, hasPositiveDivisors)) {
    return op.emitOpError("may divide only by positive constants");
  }
  // The lowest bit takes all the symbols to their limits.
  ArrayRef<int64_t> shape = op.getType().getShape();
  for (unsigned corner : llvm::seq(2U << shape.size())) {
    Point point{op.getContext(), Shape(shape), Shape(op.getIndexLimits())};
    for (auto [axis, position] : llvm::enumerate(point.index)) {
      position = (corner >> (axis + 1) & 1) != 0 ? position - 1 : 0;
    }
    if ((corner & 1) == 0) {
      llvm::fill(point.symbols, 0);
    }
    if (!readsWithin(op, point)) {
      return op.emitOpError("reads out of bounds for element ")
             << ttir::formatShape(point.index);
    }
  }
  return success();
}

LogicalResult checkRemaps(ModuleOp module) {
  return failure(
      module.walk([](ttir::RemapOp op) { return WalkResult(checkRemap(op)); })
          .wasInterrupted());
}

} // namespace mlir::tt::import
