#pragma once

#include "compiler/Dialect/Core/GraphBuilder.h"
#include "compiler/Dialect/TTIR/CompositeOps.h"
#include "compiler/Dialect/TTIR/TTIROps.h"
#include "compiler/Dialect/TTIR/Views.h"

namespace mlir::tt::ttir {

using Values = SmallVector<Value, 3>;

/// Refuses a valid op that its rule could not build, or would get wrong.
LogicalResult checkLimits(Operation *op);

// Each file of rules gives the results of the ops it knows, and no values for
// any other. The caller casts and reshapes them to the declared types.
Values decomposeAttention(GraphBuilder &b, Operation *op);
Values decomposeCaches(GraphBuilder &b, Operation *op);
Values decomposeElementwise(GraphBuilder &b, Operation *op);
Values decomposeIndexing(GraphBuilder &b, Operation *op);
Values decomposeMovement(GraphBuilder &b, Operation *op);
Values decomposeNetwork(GraphBuilder &b, Operation *op);
Values decomposeTraining(GraphBuilder &b, Operation *op);
Values decomposeWindows(GraphBuilder &b, Operation *op);

/// The primitive that TTIR calls `sum`, `prod`, `max` or `min`.
inline std::optional<Fn> findCombiner(StringRef name) {
  return llvm::StringSwitch<std::optional<Fn>>(name)
      .Case("sum", Fn::Add)
      .Case("prod", Fn::Multiply)
      .Case("max", Fn::Maximum)
      .Case("min", Fn::Minimum)
      .Default(std::nullopt);
}

Value buildSoftmax(GraphBuilder &b, Value logits, int64_t axis, Type real);

/// Calls the overload of `rule` for whichever of `Ops` the op is.
template <typename... Ops, typename Rule>
Values dispatch(Operation *op, Rule rule) {
  Values results;
  ((isa<Ops>(op) ? void(results = Values{rule(cast<Ops>(op))}) : void()), ...);
  return results;
}

} // namespace mlir::tt::ttir
