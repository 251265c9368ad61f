#pragma once

#include "compiler/Dialect/Core/Access.h"

namespace mlir::tt {

/// The ops of an attention, in the form that --ttir-optimize gives it. All is
/// f32, and the last axis is that of the keys:
///
///     top = reduce_max(logits)
///     weights = exp(logits - maximum(top, lowest))
///     total = reduce_add(weights)
///     mixed = contract(weights, values)
///     result = elementwise ops of mixed, total and top
///
/// The logits are elementwise ops of one product. As nothing is divided before
/// the second, one pass over the keys can compute all this.
struct Attention {
  /// From the op that gives `mixed`.
  static std::optional<Attention> match(Operation *op);

  /// The keys that a query sees: those whose position less its own is in range.
  struct Band {
    static constexpr int64_t kFar = 1 << 28;

    int64_t least = -kFar;
    int64_t most = kFar;
  };

  core::ContractOp mixed;
  core::ReduceOp top;
  core::ReduceOp total;
  /// The logits are `scores * scale` within the band, and -inf outside it.
  Value scores;
  double scale = 1;
  std::optional<Band> band;
  /// Those that must share a dispatch. The result is last.
  SetVector<Operation *> ops;
};

} // namespace mlir::tt
