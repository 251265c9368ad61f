#include "compiler/Analysis/SfpuChain.h"

namespace mlir::tt {

bool isFreeCast(Operation *op) {
  auto apply = dyn_cast<tile::ApplyOp>(op);
  if (!apply || !getPrimitive(apply.getFn()).has(core::Primitive::Converts)) {
    return false;
  }
  // DST holds a bf16 as the f32 of the same value, and integers wrap.
  LaneType to = apply.getType().getLane();
  return apply.getFn() != Fn::Typecast ||
         (isFloat(tile::getDstType(op->getOperand(0)).getLane())
              ? to == LaneType::F32 ||
                    op->getParentOfType<tile::ProgramOp>().getNarrowDst()
              : !isFloat(to) && to != LaneType::Bool);
}

static bool isStep(Operation *op) {
  auto apply = dyn_cast_if_present<tile::ApplyOp>(op);
  bool isCheap =
      apply ? llvm::is_contained({Fn::Add, Fn::Subtract, Fn::Multiply,
                                  Fn::Maximum, Fn::Minimum, Fn::Relu, Fn::Neg,
                                  Fn::Abs, Fn::Typecast},
                                 apply.getFn())
            : isa_and_present<tile::FinishOp, tile::EncodeOp, tile::CopyOp>(op);
  return isCheap && isFloat(tile::getDstType(op->getOperand(0)).getLane()) &&
         isFloat(tile::getDstType(op->getResult(0)).getLane());
}

/// Whether `value` comes from a step that does anything.
static bool isWorked(Value value) {
  Operation *op = value.getDefiningOp();
  return isStep(op) && (!isFreeCast(op) || isWorked(op->getOperand(0)));
}

/// The step before `op`, if there can be one.
static Operation *findEarlier(Operation *op, bool adjacent) {
  auto apply = dyn_cast<tile::ApplyOp>(op);
  bool commutes = apply && core::isCombiner(apply.getFn());
  if (!isStep(op) || isa<tile::CopyOp>(op)) {
    return nullptr;
  }
  for (Value operand : op->getOperands().take_front(commutes ? 2 : 1)) {
    Operation *from = operand.getDefiningOp();
    if (isWorked(operand) && operand.hasOneUse() &&
        !isa<tile::EncodeOp>(from) &&
        (adjacent ? from == op->getPrevNode()
                  : from->getBlock() == op->getBlock())) {
      return from;
    }
  }
  return nullptr;
}

SfpuChain SfpuChain::endingAt(Operation *last, int64_t mostOthers,
                              bool adjacent) {
  // A copy leaves its own slot unread.
  auto countOthers = [](Operation *op) -> int64_t {
    return op->getNumOperands() - 1 + isa<tile::CopyOp>(op);
  };
  SfpuChain chain{{last}};
  int64_t others = countOthers(last);
  while (Operation *op = findEarlier(chain.steps.front(), adjacent)) {
    others += countOthers(op);
    if (others > mostOthers) {
      break;
    }
    chain.steps.insert(chain.steps.begin(), op);
  }
  return chain;
}

SmallVector<OpOperand *> SfpuChain::getInputs() const {
  SmallVector<OpOperand *> inputs;
  for (Operation *step : steps) {
    for (OpOperand &use : step->getOpOperands()) {
      if (tile::isDst(use.get()) &&
          !llvm::is_contained(steps, use.get().getDefiningOp())) {
        inputs.push_back(&use);
      }
    }
  }
  return inputs;
}

} // namespace mlir::tt
