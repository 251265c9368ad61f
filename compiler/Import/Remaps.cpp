#include "compiler/Dialect/Core/CoreOps.h"
#include "compiler/Import/Steps.h"
#include "compiler/Support/IndexDomain.h"

#include "mlir/Analysis/FlatLinearValueConstraints.h"

namespace mlir::tt::import {

using presburger::BoundType;
using presburger::IntegerPolyhedron;

namespace {
/// Searches the indices of a remap's result for one that reads out of bounds.
class BoundsChecker {
public:
  explicit BoundsChecker(core::RemapOp op)
      : op(op), domain{Shape(op.getType().getShape())} {
    for (int64_t limit : op.getIndexLimits()) {
      domain.symbols.push_back(limit + 1);
    }
  }

  /// `exprs` are those of all the op's maps and guards.
  LogicalResult check(ArrayRef<AffineExpr> exprs) {
    FailureOr<IntegerPolyhedron> everywhere = flatten(exprs);
    if (failed(everywhere)) {
      return op.emitOpError("has an index function that is not affine");
    }
    for (auto [i, indices] : llvm::enumerate(op.getIndices())) {
      if (failed(checkRead(*everywhere, op.getIndexMap(i), indices))) {
        return failure();
      }
    }
    // The parts of the domain in which no earlier guard holds.
    std::vector<IntegerPolyhedron> open = {*everywhere};
    for (auto [i, source] : llvm::enumerate(op.getSources())) {
      // A scalar, such as padding, has no index to check.
      bool isLast = llvm::all_of(op.getSources().drop_front(i + 1),
                                 [](Value rest) { return getRank(rest) == 0; });
      for (IntegerPolyhedron &part : std::exchange(open, {})) {
        narrow(part, op.getGuard(i), isLast ? nullptr : &open);
        if (failed(checkRead(part, op.getMap(i), source))) {
          return failure();
        }
      }
    }
    return success();
  }

private:
  /// Makes each expression linear in one set of variables, which has a local
  /// for each quotient. Returns the domain over those.
  FailureOr<IntegerPolyhedron> flatten(ArrayRef<AffineExpr> exprs) {
    std::vector<SmallVector<int64_t, 8>> flat;
    FlatLinearConstraints constraints;
    if (failed(getFlattenedAffineExprs(AffineMap::get(domain.dims.size(),
                                                      domain.symbols.size(),
                                                      exprs, op.getContext()),
                                       &flat, &constraints))) {
      return failure();
    }
    for (auto [expr, row] : llvm::zip_equal(exprs, flat)) {
      rows[expr] = row;
    }
    IntegerPolyhedron everywhere(constraints);
    for (auto [variable, size] :
         llvm::enumerate(join(domain.dims, domain.symbols))) {
      everywhere.addBound(BoundType::LB, variable, 0);
      everywhere.addBound(BoundType::UB, variable, size - 1);
    }
    return everywhere;
  }

  /// The part of `set` in which `expr` is at least, or at most, `bound`.
  IntegerPolyhedron restrict(IntegerPolyhedron set, AffineExpr expr,
                             BoundType type, int64_t bound) const {
    SmallVector<int64_t, 8> row = rows.at(expr);
    row.back() -= bound;
    for (int64_t &factor : row) {
      factor *= type == BoundType::LB ? 1 : -1;
    }
    set.addInequality(row);
    set.removeTrivialRedundancy();
    return set;
  }

  /// Leaves the part of `set` in which the guard holds. The rest goes to
  /// `outside`.
  void narrow(IntegerPolyhedron &set, IntegerSet guard,
              std::vector<IntegerPolyhedron> *outside) const {
    auto split = [&](AffineExpr expr, BoundType holds, BoundType fails,
                     int64_t past) {
      if (IntegerPolyhedron rest = restrict(set, expr, fails, past);
          outside && !rest.isIntegerEmpty()) {
        outside->push_back(std::move(rest));
      }
      set = restrict(set, expr, holds, 0);
    };
    for (auto [expr, isEquality] :
         llvm::zip(guard.getConstraints(), guard.getEqFlags())) {
      split(expr, BoundType::LB, BoundType::UB, -1);
      if (isEquality) {
        split(expr, BoundType::UB, BoundType::LB, 1);
      }
    }
  }

  LogicalResult checkRead(const IntegerPolyhedron &where, AffineMap map,
                          Value tensor) {
    for (auto [expr, length] : llvm::zip(map.getResults(), getShape(tensor))) {
      // Most indices are in range whatever the guards say.
      auto [min, max] = domain.getRange(expr);
      if ((min < 0 &&
           failed(expectEmpty(restrict(where, expr, BoundType::UB, -1)))) ||
          (max >= length &&
           failed(expectEmpty(restrict(where, expr, BoundType::LB, length))))) {
        return failure();
      }
    }
    return success();
  }

  LogicalResult expectEmpty(const IntegerPolyhedron &faults) {
    auto sample = faults.findIntegerSample();
    if (!sample) {
      return success();
    }
    return op.emitOpError("reads out of bounds for element ")
           << formatShape(presburger::getInt64Vec(
                  ArrayRef(*sample).take_front(domain.dims.size())));
  }

  core::RemapOp op;
  IndexDomain domain;
  DenseMap<AffineExpr, SmallVector<int64_t, 8>> rows;
};
} // namespace

static LogicalResult checkRemap(core::RemapOp op) {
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
  return BoundsChecker(op).check(exprs);
}

LogicalResult checkRemaps(ModuleOp module) {
  return failure(
      module.walk([](core::RemapOp op) { return WalkResult(checkRemap(op)); })
          .wasInterrupted());
}

} // namespace mlir::tt::import
