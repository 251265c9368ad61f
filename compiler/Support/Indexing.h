// Index functions, as affine expressions.
#pragma once

#include "compiler/Support/Shapes.h"

#include "mlir/IR/AffineMap.h"

namespace mlir::tt {

/// A tensor whose every element is one of a single source's.
struct View {
  Shape shape;
  /// From an index of the view to one of the source.
  AffineMap map;
};

/// `count` dimensions, from `first` on.
SmallVector<AffineExpr> getDims(MLIRContext *context, unsigned count,
                                unsigned first = 0);

/// The row-major position of `index` in `shape`, and the reverse.
AffineExpr flattenIndex(MLIRContext *context, ArrayRef<AffineExpr> index,
                        ArrayRef<int64_t> shape);
SmallVector<AffineExpr> splitIndex(AffineExpr position,
                                   ArrayRef<int64_t> shape);

/// Views of a source of shape `from`, for arguments that are known to be valid.
View reshapeView(MLIRContext *context, ArrayRef<int64_t> from,
                 ArrayRef<int64_t> to);
View permuteView(MLIRContext *context, ArrayRef<int64_t> from,
                 ArrayRef<int64_t> order);
View broadcastView(MLIRContext *context, ArrayRef<int64_t> from,
                   ArrayRef<int64_t> to);

/// A view of `view` with the same elements in the same order.
View reshapeView(const View &view, ArrayRef<int64_t> to);

} // namespace mlir::tt
