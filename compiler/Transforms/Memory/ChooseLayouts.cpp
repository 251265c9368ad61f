#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Dialect/TTMetal/TTMetalOps.h"
#include "compiler/Dialect/Tile/TileOps.h"
#include "compiler/Passes.h"

namespace mlir::tt {

#define GEN_PASS_DEF_CHOOSELAYOUTS
#include "compiler/Passes.h.inc"

namespace {

/// Whether products are all that read a tensor in a program, as their rhs and
/// with no padding to clear.
bool feedsOnlyRhs(Value tensor) {
  return llvm::all_of(tensor.getUsers(), [](Operation *user) {
    if (auto view = dyn_cast<core::RemapOp>(user)) {
      return view->getNumOperands() == 1 && feedsOnlyRhs(view);
    }
    auto load = dyn_cast<tile::LoadOp>(user);
    return load && !load.getZero() &&
           llvm::all_of(load->getUses(), [](OpOperand &use) {
             auto product = dyn_cast<tile::ProductOp>(use.getOwner());
             return product && &use == &product.getRhsMutable();
           });
  });
}

bool isOnlyAWeight(Value tensor) {
  return llvm::all_of(tensor.getUses(), [](OpOperand &use) {
    auto program = dyn_cast<tile::ProgramOp>(use.getOwner());
    return program && use.getOperandNumber() < program.getInputs().size() &&
           feedsOnlyRhs(program.getBody()->getArgument(use.getOperandNumber()));
  });
}

bool holdsBlockFloats(Value tensor) {
  return isOnDevice(tensor.getType()) &&
         isBlockFloat(DeviceLayout(getTensorType(tensor)).format);
}

/// Warns where the weights are not stored as `weight-dtype` led one to expect.
void report(func::FuncOp function) {
  auto compressed =
      llvm::filter_to_vector(function.getArguments(), holdsBlockFloats);
  if (compressed.empty() &&
      llvm::any_of(function.getArguments(), asksForBlockFloats)) {
    emitWarning(function.getLoc())
        << "weight-dtype changes nothing in @" << function.getName()
        << ": it applies to weights that only a matmul reads, as its right "
           "operand with K a multiple of 32, in bf16 or f32";
  }
  if (auto count = llvm::count_if(compressed, [&](BlockArgument argument) {
        auto tag = function.getArgAttrOfType<StringAttr>(
            argument.getArgNumber(), kWeightDtypeAttr);
        return tag && tag == "bfp_bf4";
      })) {
    emitWarning(function.getLoc())
        << "4-bit block floats are not supported, so " << count
        << " weight(s) tagged bfp_bf4 are stored as bfp_bf8";
  }
}

LogicalResult chooseLayouts(func::FuncOp function) {
  for (BlockArgument argument : function.getArguments()) {
    RankedTensorType type = getTensorType(argument);
    if (!isOnDevice(type) && asksForBlockFloats(argument) &&
        isOnlyAWeight(argument)) {
      argument.setType(getTiledType(type, MemorySpace::DRAM, DataType::Bfp8B));
    }
  }
  function.setType(function.getFunctionType().clone(
      function.front().getArgumentTypes(), function.getResultTypes()));
  report(function);
  for (Operation *op : llvm::filter_to_vector(getOpsInOrder(function),
                                              llvm::IsaPred<tile::ProgramOp>)) {
    for (Value value :
         llvm::concat<Value>(llvm::to_vector(op->getOperands()),
                             llvm::to_vector_of<Value>(op->getResults()))) {
      if (holdsBlockFloats(value) &&
          (value.getDefiningOp() == op || !isOnlyAWeight(value))) {
        return emitError(op->getLoc())
               << "only a matmul's weights can be block floats, not "
               << value.getType();
      }
    }
  }
  return success();
}

struct ChooseLayouts final : impl::ChooseLayoutsBase<ChooseLayouts> {
  void runOnOperation() override {
    if (failed(forEachProgram(getOperation(), [](func::FuncOp function) {
          return ttmetal::hasBuffers(function) ? success()
                                               : chooseLayouts(function);
        }))) {
      signalPassFailure();
    }
  }
};

} // namespace
} // namespace mlir::tt
