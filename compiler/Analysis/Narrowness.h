#pragma once

#include "mlir/IR/Operation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/IR/ConstantRange.h"

namespace mlir::tt {

/// Whether a core op reads or gives a 64-bit type.
bool hasWideTypes(Operation *op);

/// Which 64-bit tensors are known to fit the device's 32 bits, whatever the
/// program's inputs are.
class Narrowness {
public:
  /// Learns about a core op's result. Ops are given in order, and nothing is
  /// known of those that are left out.
  void add(Operation *op);

  /// Whether each element is an i32's value, or for a float an f32's.
  bool isNarrow(Value value) const;
  /// Whether that holds for the result and each operand of 64 bits.
  bool isNarrow(Operation *op) const;
  /// Of an integer tensor's elements, extended to 64 bits.
  llvm::ConstantRange getRange(Value value) const;

  /// Whether 32-bit ops can do the work of an op that was added.
  bool canSplit(Operation *op) const;

private:
  llvm::ConstantRange inferRange(Operation *op) const;
  bool givesSingles(Operation *op) const;

  DenseMap<Value, llvm::ConstantRange> ranges;
  DenseSet<Value> singles;
};

} // namespace mlir::tt
