#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Dialect/TTMetal/TTMetalOps.h"
#include "compiler/Dialect/Tile/TileOps.h"
#include "compiler/Passes.h"

namespace mlir::tt {

#define GEN_PASS_DEF_CHOOSELAYOUTS
#include "compiler/Passes.h.inc"

namespace {

/// Whether a view's sources are all to be stored alike. Several are the weights
/// of merged products.
bool hasOneFormat(core::RemapOp view) {
  auto program = cast<tile::ProgramOp>(view->getParentOp());
  auto getFormat = [&](Value inside) -> Attribute {
    auto own = dyn_cast<BlockArgument>(inside);
    auto weight = dyn_cast_if_present<BlockArgument>(
        own ? program.getInputs()[own.getArgNumber()] : nullptr);
    return weight && weight.hasOneUse() && own.hasOneUse()
               ? getWeightDtype(weight)
               : nullptr;
  };
  auto formats = llvm::map_to_vector(view.getSources(), getFormat);
  return formats.size() == 1 || (formats[0] && llvm::all_equal(formats));
}

/// Whether products are all that read a tensor in a program, as their rhs and
/// with no padding to clear.
bool feedsOnlyRhs(Value tensor) {
  return llvm::all_of(tensor.getUsers(), [](Operation *user) {
    if (auto view = dyn_cast<core::RemapOp>(user)) {
      return view.getIndices().empty() && hasOneFormat(view) &&
             feedsOnlyRhs(view);
    }
    auto load = dyn_cast<tile::LoadOp>(user);
    return load && !load.getZero() &&
           llvm::all_of(load->getUses(), [](OpOperand &use) {
             auto product = dyn_cast<tile::ProductOp>(use.getOwner());
             return product && &use == &product.getRhsMutable();
           });
  });
}

bool isWeight(OpOperand &use) {
  auto program = dyn_cast<tile::ProgramOp>(use.getOwner());
  return program && use.getOperandNumber() < program.getInputs().size() &&
         feedsOnlyRhs(program.getBody()->getArgument(use.getOperandNumber()));
}

bool isOnlyAWeight(Value tensor) {
  return llvm::all_of(tensor.getUses(), isWeight);
}

bool holdsBlockFloats(Value tensor) {
  return isOnDevice(tensor.getType()) &&
         isBlockFloat(DeviceLayout(getTensorType(tensor)).format);
}

/// Gives whether anything reads it as block floats.
bool compress(BlockArgument argument) {
  RankedTensorType type = getTensorType(argument);
  if (isOnDevice(type) || !asksForBlockFloats(argument)) {
    return holdsBlockFloats(argument);
  }
  type = getTiledType(type, MemorySpace::DRAM,
                      symbolizeDataType(getWeightDtype(argument)));
  if (isOnlyAWeight(argument)) {
    argument.setType(type);
    return true;
  }
  if (llvm::none_of(argument.getUses(), isWeight)) {
    return false;
  }
  // Its other readers keep a plain copy, as the embedding of tied weights does.
  auto builder = OpBuilder::atBlockBegin(argument.getOwner());
  argument.replaceUsesWithIf(
      RepackOp::create(builder, argument.getLoc(), type, argument), isWeight);
  return true;
}

LogicalResult chooseLayouts(func::FuncOp function) {
  if (llvm::count_if(function.getArguments(), compress) == 0 &&
      llvm::any_of(function.getArguments(), asksForBlockFloats)) {
    emitWarning(function.getLoc())
        << "weight-dtype changes nothing in @" << function.getName()
        << ": it applies to weights that a matmul reads as its right operand, "
           "with K a multiple of 32, in bf16 or f32";
  }
  function.setType(function.getFunctionType().clone(
      function.front().getArgumentTypes(), function.getResultTypes()));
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
