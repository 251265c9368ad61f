// The input may update caches and globals in place. Passes see only values: the
// state comes in as an argument, and its last value leaves as a result.
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Dialect/TTIR/CompositeOps.h"
#include "compiler/Dialect/TTIR/TTIROps.h"
#include "compiler/Import/Steps.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tt::import {

/// Whether all of a tensor leaves the program, perhaps reshaped or cast.
static bool isReturned(Value tensor) {
  return llvm::any_of(tensor.getUsers(), [](Operation *user) {
    return isa<func::ReturnOp>(user) ||
           (isa<ttir::ReshapeOp, ttir::ToLayoutOp, ttir::TypecastOp>(user) &&
            isReturned(user->getResult(0)));
  });
}

static void returnUpdate(func::FuncOp program, unsigned argument, Value value) {
  Builder builder(program);
  Operation *end = program.front().getTerminator();
  (void)program.insertResult(
      end->getNumOperands(), value.getType(),
      builder.getDictionaryAttr(
          {{kUpdatesAttr, builder.getI32IntegerAttr(argument)}}));
  end->insertOperands(end->getNumOperands(), value);
}

/// Whether `user` runs after `op`, in its block or within an op of that block.
static bool follows(Operation *user, Operation *op) {
  Operation *peer = op->getBlock()->findAncestorOpInBlock(*user);
  return peer && op->isBeforeInBlock(peer);
}

/// Makes whatever reads a cache after an update read the update's result.
static LogicalResult threadCaches(func::FuncOp program) {
  auto latest = llvm::to_vector_of<Value>(program.getArguments());
  for (Operation *op : getOpsInOrder(program)) {
    if (!op->hasTrait<ttir::CacheUpdate>() ||
        op->getOperand(0).getType() != op->getResult(0).getType()) {
      continue;
    }
    Value cache = op->getOperand(0);
    Value updated = op->getResult(0);
    cache.replaceUsesWithIf(
        updated, [&](OpOperand &use) { return follows(use.getOwner(), op); });
    if (updated.use_empty() &&
        cache.getDefiningOp<ml_program::GlobalLoadOp>()) {
      return op->emitOpError("updates a copy of a global, so the update would "
                             "be lost; store its result");
    }
    if (op->getParentOp() == program) {
      llvm::replace(latest, cache, updated);
    } else if (updated.use_empty()) {
      return op->emitOpError("updates a cache that its loop or branch does not "
                             "yield, so the update would be lost");
    }
  }
  for (auto [index, value] : llvm::enumerate(latest)) {
    if (isa<BlockArgument>(value)) {
      continue;
    }
    program.setArgAttr(index, kMutatedAttr, UnitAttr::get(value.getContext()));
    if (!isReturned(value)) {
      returnUpdate(program, index, value);
    }
  }
  return success();
}

static FailureOr<DenseElementsAttr>
getInitialValue(ml_program::GlobalOp global) {
  auto value =
      dyn_cast_if_present<DenseIntOrFPElementsAttr>(global.getValueAttr());
  if (!value || value.getType() != global.getType() ||
      !isa<RankedTensorType>(global.getType()) ||
      cast<RankedTensorType>(global.getType()).getEncoding() ||
      !isElementType(value.getElementType())) {
    return global.emitOpError("needs a tensor without a layout, and its first "
                              "value as dense<...> numbers");
  }
  return DenseElementsAttr(value);
}

static LogicalResult threadGlobals(func::FuncOp program) {
  struct State {
    BlockArgument argument;
    Value latest;
  };
  llvm::MapVector<Operation *, State> states;
  SymbolTableCollection symbols;
  for (Operation *op : getOpsInOrder(program)) {
    if (!isa<ml_program::GlobalLoadOp, ml_program::GlobalLoadConstOp,
             ml_program::GlobalStoreOp>(op)) {
      continue;
    }
    auto name = op->getAttrOfType<SymbolRefAttr>("global");
    auto global =
        symbols.lookupNearestSymbolFrom<ml_program::GlobalOp>(op, name);
    FailureOr<DenseElementsAttr> initial = getInitialValue(global);
    if (failed(initial)) {
      return failure();
    }
    State &state = states[global];
    if (!state.latest && global.getIsMutable()) {
      Builder builder(op);
      (void)program.insertArgument(
          program.getNumArguments(), global.getType(),
          builder.getDictionaryAttr({{kGlobalAttr, name}}), global.getLoc());
      state.latest = state.argument = program.getArguments().back();
    } else if (!state.latest) {
      auto builder = OpBuilder::atBlockBegin(&program.front());
      state.latest = ttir::ConstantOp::create(
          builder, global.getLoc(), global.getType(), ValueRange(),
          NamedAttribute("value", *initial));
    }
    if (op->getNumResults() == 1) {
      op->getResult(0).replaceAllUsesWith(state.latest);
    } else if (op->getParentOp() == program) {
      state.latest = op->getOperand(0);
    } else {
      return op->emitOpError(
          "cannot be in a loop or a branch; yield the value, and store that");
    }
    op->erase();
  }
  for (auto [argument, latest] : llvm::make_second_range(states)) {
    if (argument && latest != argument) {
      returnUpdate(program, argument.getArgNumber(), latest);
    }
  }
  return success();
}

LogicalResult threadState(func::FuncOp program) {
  return failure(failed(threadCaches(program)) ||
                 failed(threadGlobals(program)));
}

} // namespace mlir::tt::import
