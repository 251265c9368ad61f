#pragma once

#include "mlir/IR/AffineExpr.h"
#include "mlir/IR/AffineMap.h"

namespace mlir::tt {

/// The values that the dimensions and symbols of index expressions take: each
/// runs from zero to its size. Knowing them lets a reshape's divisions cancel,
/// which MLIR's own simplifier cannot do.
struct IndexDomain {
  /// Inclusive.
  struct Range {
    int64_t min;
    int64_t max;
  };

  Range getRange(AffineExpr expr) const;
  AffineExpr simplify(AffineExpr expr) const;
  AffineMap simplify(AffineMap map) const;

  SmallVector<int64_t> dims;
  SmallVector<int64_t> symbols = {};
};

/// Whether an expression divides only by positive constants, as a domain needs.
bool hasPositiveDivisors(AffineExpr expr);

/// The row-major position of `indices` in `shape`.
AffineExpr linearizeIndex(ArrayRef<AffineExpr> indices,
                          ArrayRef<int64_t> shape);

} // namespace mlir::tt
