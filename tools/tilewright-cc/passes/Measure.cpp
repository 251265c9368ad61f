#include "tools/tilewright-cc/passes/Passes.h"
#include "tools/tilewright-cc/passes/RuntimeCalls.h"

#include "schema/Costs.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tilewright::tools {
namespace {

/// The pointer that a loop of one block polls, if it does nothing else.
Value *polledPointer(BasicBlock &block) {
  Value *pointer = nullptr;
  for (Instruction &instruction : block) {
    auto *load = dyn_cast<LoadInst>(&instruction);
    if (load && load->isVolatile()) {
      pointer = load->getPointerOperand();
    } else if (isa<PHINode>(instruction) || instruction.mayHaveSideEffects()) {
      return nullptr;
    }
  }
  return pointer;
}

bool isSpin(BasicBlock &block) {
  return is_contained(successors(&block), &block) && polledPointer(block);
}

/// Makes each turn of a polling loop give way, as a wait does.
void markSpins(Function &function) {
  SmallVector<std::pair<BasicBlock *, Value *>> spins;
  for (BasicBlock &block : function) {
    if (isSpin(block)) {
      spins.push_back({&block, polledPointer(block)});
    }
  }
  for (const auto &[block, pointer] : spins) {
    BasicBlock *turn = BasicBlock::Create(function.getContext(), "", &function);
    block->getTerminator()->replaceSuccessorWith(block, turn);
    IRBuilder<> builder(turn);
    builder.SetCurrentDebugLocation(block->getTerminator()->getDebugLoc());
    callRuntime(builder, "twSpin", builder.getVoidTy(), pointer);
    builder.CreateBr(block);
  }
}

void countIterations(Function &function) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> edges;
  FindFunctionBackedges(function, edges);
  SmallSetVector<Instruction *, 8> branches;
  for (const auto &[latch, header] : edges) {
    branches.insert(const_cast<BasicBlock *>(latch)->getTerminator());
  }
  for (Instruction *branch : branches) {
    Value *fuel = threadPointer(function, "twFuel");
    IRBuilder<> builder(branch);
    Value *left = builder.CreateSub(
        builder.CreateLoad(builder.getInt32Ty(), fuel), builder.getInt32(1));
    builder.CreateStore(left, fuel);
    enterRareBlock(builder, builder.CreateIsNull(left));
    callRuntime(builder, "twOutOfFuel", builder.getVoidTy());
  }
}

/// About what an instruction would take a RISC-V processor. The calls of the
/// kernel API are priced by their events.
unsigned countCycles(Instruction &instruction) {
  using namespace tilewright::perf;
  if (Value *pointer = getLoadStorePointerOperand(&instruction)) {
    bool isInL1 = instruction.isVolatile() ||
                  isCallTo(getUnderlyingObject(pointer, 0), "twL1Base");
    return !isInL1                       ? 1
           : isa<StoreInst>(instruction) ? kStoreCycles
                                         : kLoadCycles;
  }
  if (instruction.isIntDivRem()) {
    // By a constant, it is a multiplication and shifts.
    return isa<Constant>(instruction.getOperand(1)) ? 3 * kMultiplyCycles
                                                    : kDivideCycles;
  }
  // There is no conditional move, and a comparison is part of its branch.
  if (instruction.getOpcode() == Instruction::Mul ||
      isa<SelectInst, MinMaxIntrinsic>(instruction)) {
    return kMultiplyCycles;
  }
  return isa<BinaryOperator, GetElementPtrInst, BranchInst, SwitchInst>(
      instruction);
}

using BlockCycles = SmallVector<std::pair<BasicBlock *, unsigned>>;

/// Polling is waiting, which the cost model works out for itself.
BlockCycles countCycles(Function &function) {
  BlockCycles blocks;
  for (BasicBlock &block : function) {
    unsigned cycles = 0;
    for (Instruction &instruction : block) {
      cycles += countCycles(instruction);
    }
    if (cycles > 1 && !isSpin(block)) {
      blocks.push_back({&block, cycles});
    }
  }
  return blocks;
}

void addCycles(const BlockCycles &blocks) {
  for (auto [block, cycles] : blocks) {
    Instruction *total = threadPointer(*block->getParent(), "twCycles");
    IRBuilder<> builder(block, block->isEntryBlock()
                                   ? std::next(total->getIterator())
                                   : block->getFirstInsertionPt());
    builder.CreateStore(
        builder.CreateAdd(builder.CreateLoad(builder.getInt32Ty(), total),
                          builder.getInt32(cycles)),
        total);
  }
}

} // namespace

void measure(Function &function, void (*addChecks)(Function &)) {
  BlockCycles blocks = countCycles(function);
  markSpins(function);
  addChecks(function);
  countIterations(function);
  addCycles(blocks);
}

} // namespace tilewright::tools
