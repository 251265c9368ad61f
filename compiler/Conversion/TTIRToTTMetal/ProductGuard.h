#pragma once

#include "compiler/Conversion/TTIRToTTMetal/ComputeEmitter.h"
#include "compiler/Planning/MatmulPlan.h"

namespace mlir::tt {

/// The matrix unit reads NaN and infinity as large numbers, which a small
/// factor hides. This flags the rows of the lhs and the columns of the rhs that
/// have one. One more step of K then multiplies the flags by a large number, so
/// that the results that they touch overflow.
class ProductGuard {
public:
  /// What it takes of L1, at most.
  static int64_t getL1Bytes();

  ProductGuard(DispatchBuilder &dispatch, const MatmulPlan &plan,
               const CircularBuffer &lhs, const CircularBuffer &rhs,
               bool transposed);

  /// Once, after the inits.
  void begin(ComputeEmitter &emitter);
  /// Looks through the `depth` tiles of K that are at the operands' fronts.
  void inspect(ComputeEmitter &emitter, Int kBlock, Int depth);
  /// After the last step of K, for the subblock that is in DST.
  void apply(ComputeEmitter &emitter, Int row, Int col);
  /// After the last subblock.
  void end();

private:
  struct Side {
    CircularBuffer operand;
    CircularBuffer flags;
    /// Tiles of flags, one for each row or column of the block.
    int64_t lines;
    bool isLhs;
  };

  KernelBuilder &kernel;
  MatmulPlan plan;
  bool transposed;
  CircularBuffer large;
  SmallVector<Side, 2> sides;
};

} // namespace mlir::tt
