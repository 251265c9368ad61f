// What the CPU path needs each time that it gathers ops into one unit.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <unordered_map>

namespace mlir::tt {

/// Ops of one block, in order, whose replacement can stand at the last of them.
using Group = SmallVector<Operation *>;

/// Joins each member to the groups that feed it. A group takes no more ops once
/// something outside has read from it, or once it has about `limit`.
SmallVector<Group> findGroups(Block &graph,
                              function_ref<bool(Operation *)> isMember,
                              size_t limit);

/// The values that a group reads from outside, and those that it gives to it.
struct GroupBoundary {
  explicit GroupBoundary(ArrayRef<Operation *> group);

  SetVector<Value> inputs;
  SmallVector<Value> outputs;
};

/// Finds a function among many by what it does, in constant time.
class FunctionSet {
public:
  /// Gives an equal function that was inserted before, or else `function`.
  func::FuncOp insert(func::FuncOp function);

private:
  std::unordered_multimap<size_t, func::FuncOp> functions;
};

} // namespace mlir::tt
