#pragma once

#include "compiler/Dialect/Tile/TileOps.h"

namespace mlir::tt {

/// Cheap ops on DST, each of which takes the last one's result. The SFPU can
/// keep that in a register, where on its own each op would load and store it.
struct SfpuChain {
  static constexpr int64_t kMostOthers = 3;

  /// The longest that ends with `last` and has no more than `mostOthers`. With
  /// `adjacent`, no other op may stand between its steps.
  static SfpuChain endingAt(Operation *last, int64_t mostOthers, bool adjacent);

  /// What the steps take that no earlier one gives, in order. All but the first
  /// are the *others*.
  SmallVector<OpOperand *> getInputs() const;

  SmallVector<Operation *> steps;
};

/// Whether an op is a cast that changes no bit of DST.
bool isFreeCast(Operation *op);

} // namespace mlir::tt
