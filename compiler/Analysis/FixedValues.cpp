#include "compiler/Analysis/FixedValues.h"

#include "compiler/Dialect/Core/CoreOps.h"
#include "compiler/Dialect/TT/DeviceLayout.h"
#include "compiler/Dialect/TT/Programs.h"

namespace mlir::tt {

DenseSet<Value> findFixedValues(func::FuncOp program) {
  DenseSet<Value> fixed;
  for (BlockArgument argument : program.getArguments()) {
    if (isParameter(argument) && !isOnDevice(argument.getType())) {
      fixed.insert(argument);
    }
  }
  for (Operation *op : getOpsInOrder(program)) {
    // The host repacks in each run what the device has computed.
    bool isRepeated =
        isa<RepackOp>(op) && llvm::any_of(op->getOperands(), [](Value input) {
          Operation *from = input.getDefiningOp();
          return from && !isa<core::ConstantOp, RepackOp>(from);
        });
    if ((isCore(op) || isa<RegionOp, RepackOp>(op)) && !isRepeated &&
        !isOnDevice(op->getResult(0).getType()) &&
        llvm::all_of(op->getOperands(),
                     [&](Value input) { return fixed.contains(input); })) {
      fixed.insert_range(op->getResults());
    }
  }
  return fixed;
}

} // namespace mlir::tt
