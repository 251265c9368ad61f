#include "tools/tilewright-cc/passes/RuntimeCalls.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace tilewright::tools {

CallInst *callRuntime(IRBuilder<> &builder, StringRef name, Type *result,
                      ArrayRef<Value *> arguments) {
  SmallVector<Type *> types;
  for (Value *argument : arguments) {
    types.push_back(argument->getType());
  }
  Module &module = *builder.GetInsertBlock()->getModule();
  CallInst *call = builder.CreateCall(
      module.getOrInsertFunction(name, FunctionType::get(result, types, false)),
      arguments);
  call->setDoesNotThrow();
  if (result->isVoidTy()) {
    call->setCannotMerge();
  } else {
    // The answer is fixed for the life of a kernel thread.
    call->setDoesNotAccessMemory();
    call->addFnAttr(Attribute::WillReturn);
  }
  return call;
}

bool isCallTo(const Value *value, StringRef name) {
  const auto *call = dyn_cast<CallInst>(value);
  return call && call->getCalledOperand()->getName() == name;
}

Instruction *threadPointer(Function &function, StringRef name) {
  BasicBlock &entry = function.getEntryBlock();
  for (Instruction &instruction : entry) {
    if (isCallTo(&instruction, name)) {
      if (&instruction != &entry.front()) {
        instruction.moveBefore(entry.begin());
      }
      return &instruction;
    }
  }
  IRBuilder<> builder(&entry, entry.begin());
  return callRuntime(builder, name, builder.getPtrTy());
}

void enterRareBlock(IRBuilder<> &builder, Value *condition) {
  const DebugLoc location = builder.getCurrentDebugLocation();
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(
      condition, builder.GetInsertPoint(), false,
      MDBuilder(builder.getContext()).createUnlikelyBranchWeights()));
  builder.SetCurrentDebugLocation(location);
}

} // namespace tilewright::tools
