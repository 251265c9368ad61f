#pragma once

#include "compiler/Analysis/TileRead.h"

namespace mlir::tt {

/// A remap, turned round: where each element of its source goes. A dispatch can
/// then compute in the shape that suits the source, and scatter its tiles.
struct Destination {
  /// Of a remap that replaces a box of its last source, as the update of a
  /// cache does. Nothing unless the NoC can write just that box.
  static std::optional<Destination> ofUpdate(const Access &access,
                                             const Target &target);
  /// Of one that only reorders elements, and gives `result`. Nothing unless the
  /// NoC can deliver its runs.
  static std::optional<Destination>
  ofPermutation(const Access &access, Value result, const Target &target);

  /// What is written, and its index at each place of `access`.
  Value source;
  SmallVector<AffineExpr> index;
  /// Reads back what was written, from the updated tensor or from the result.
  Access access;
  bool isUpdate;
};

/// The result's index for each index of the source, if an access is plain and
/// only splits, reorders and joins axes.
std::optional<SmallVector<AffineExpr>> invert(const Access &access);

} // namespace mlir::tt
