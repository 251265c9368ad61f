#include "tools/tilewright-cc/passes/Passes.h"
#include "tools/tilewright-cc/passes/RuntimeCalls.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;

namespace tilewright::tools {
namespace {

/// Turns casts of literal addresses into instructions.
void expandLiteralPointers(Module &module) {
  SmallSetVector<Constant *, 8> found;
  SmallVector<Value *> pending;
  for (Function &function : module) {
    for (Instruction &instruction : instructions(function)) {
      append_range(pending, instruction.operand_values());
      while (!pending.empty()) {
        if (auto *expression = dyn_cast<ConstantExpr>(pending.pop_back_val())) {
          append_range(pending, expression->operand_values());
          if (expression->getOpcode() == Instruction::IntToPtr) {
            found.insert(expression);
          }
        }
      }
    }
  }
  convertUsersOfConstantsToInstructions(found.getArrayRef(), nullptr, true,
                                        true);
}

Value *addressToPointer(IRBuilder<> &builder, Value *address) {
  Value *base =
      threadPointer(*builder.GetInsertBlock()->getParent(), "twL1Base");
  if (isa<ZExtInst, SExtInst>(address)) {
    address = cast<CastInst>(address)->getOperand(0);
  }
  Value *wide = builder.CreateZExt(address, builder.getInt64Ty());
  Value *inL1 = builder.CreatePtrAdd(base, wide);
  if (address->getType()->getIntegerBitWidth() <= 32) {
    return inL1;
  }
  // A wide integer may have come from a pointer to a variable.
  return builder.CreateSelect(
      builder.CreateICmpULT(wide, builder.getInt64(uint64_t{1} << 32)), inL1,
      builder.CreateIntToPtr(wide, builder.getPtrTy()));
}

void relocatePointers(Module &module) {
  expandLiteralPointers(module);
  for (Function &function : module) {
    SmallVector<Instruction *> casts;
    for (Instruction &instruction : instructions(function)) {
      if (isa<IntToPtrInst, PtrToIntInst>(instruction)) {
        casts.push_back(&instruction);
      }
    }
    for (Instruction *cast : casts) {
      IRBuilder<> builder(cast);
      Value *operand = cast->getOperand(0);
      cast->replaceAllUsesWith(
          isa<IntToPtrInst>(cast)
              ? addressToPointer(builder, operand)
              : builder.CreateZExtOrTrunc(
                    callRuntime(builder, "twPointerToAddress",
                                builder.getInt64Ty(), operand),
                    cast->getType()));
      cast->eraseFromParent();
    }
  }
}

/// Each core has its own globals, which start afresh in every launch.
void relocateGlobals(Module &module) {
  SmallVector<Function *> constructors;
  if (GlobalVariable *list = module.getNamedGlobal("llvm.global_ctors")) {
    for (Value *row : list->getInitializer()->operands()) {
      constructors.push_back(cast<Function>(cast<User>(row)->getOperand(1)));
    }
    list->eraseFromParent();
  }
  struct Slot {
    GlobalVariable *global;
    uint64_t offset;
    uint64_t size;
  };
  SmallVector<Slot> slots;
  uint64_t total = 0;
  for (GlobalVariable &global : module.globals()) {
    if (global.isConstant() || global.isDeclaration() ||
        global.isThreadLocal() || global.getName().starts_with("llvm.")) {
      continue;
    }
    total = alignTo(total, global.getAlign().valueOrOne());
    const uint64_t size =
        module.getDataLayout().getTypeAllocSize(global.getValueType());
    slots.push_back({&global, total, size});
    convertUsersOfConstantsToInstructions({&global});
    for (Use &use : make_early_inc_range(global.uses())) {
      if (auto *user = dyn_cast<Instruction>(use.getUser())) {
        Instruction *base = threadPointer(*user->getFunction(), "twGlobals");
        IRBuilder<> builder(base->getNextNode());
        use.set(builder.CreatePtrAdd(base, builder.getInt64(total)));
      }
    }
    total += size;
  }
  for (Function &function : module) {
    if (!function.getName().starts_with("twEntry_") ||
        (slots.empty() && constructors.empty())) {
      continue;
    }
    Instruction *base = threadPointer(function, "twGlobals");
    IRBuilder<> builder(base->getNextNode());
    callRuntime(builder, "twCheckLocalMemory", builder.getVoidTy(),
                {builder.getInt64(total), builder.getInt32(true)});
    for (const auto &[global, offset, size] : slots) {
      builder.CreateMemCpy(builder.CreatePtrAdd(base, builder.getInt64(offset)),
                           {}, global, {}, size);
    }
    for (Function *constructor : constructors) {
      builder.CreateCall(constructor);
    }
  }
}

} // namespace

void relocate(Module &module) {
  relocatePointers(module);
  relocateGlobals(module);
}

} // namespace tilewright::tools
