#include "tools/tilewright-cc/passes/Passes.h"
#include "tools/tilewright-cc/passes/RuntimeCalls.h"

#include "runtime/devices/simulator/include/tilewright/sim/abi.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace tilewright::tools {
namespace {

/// Arrays below this fit every processor's local RAM.
constexpr uint64_t kSmallArray = 2048;

/// Past a local array lie the simulator's own return addresses.
void checkBounds(Instruction &access, AllocaInst &array, Value *pointer,
                 Value *size, bool isStore) {
  const DataLayout &layout = access.getDataLayout();
  IRBuilder<> builder(&access);
  Value *limit = builder.getInt64(*array.getAllocationSize(layout));
  APInt known(64, 0);
  Value *offset =
      pointer->stripAndAccumulateConstantOffsets(layout, known, true) == &array
          ? builder.getInt(known)
          : builder.CreatePtrDiff(builder.getInt8Ty(), pointer, &array);
  size = builder.CreateZExt(size, builder.getInt64Ty());
  Value *strays = builder.CreateOr(
      builder.CreateICmpUGT(size, limit),
      builder.CreateICmpUGT(offset, builder.CreateSub(limit, size)));
  if (strays != builder.getFalse()) {
    enterRareBlock(builder, strays);
    callRuntime(builder, "twOutOfBounds", builder.getVoidTy(),
                {offset, size, limit, builder.getInt32(isStore)});
  }
}

void checkAccess(Instruction &access, Value *pointer, Value *size,
                 bool isStore) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  if (const auto *array = dyn_cast<AllocaInst>(objects.front());
      array && array->isStaticAlloca() && objects.size() == 1) {
    return checkBounds(access, const_cast<AllocaInst &>(*array), pointer, size,
                       isStore);
  }
  // The SFPU's host version goes through many pointers that are not to L1.
  const bool doubtsPointers =
      access.isVolatile() || !access.getModule()->getFunction("twSfpuBegin");
  if (none_of(objects, [&](const Value *object) {
        return isCallTo(object, "twL1Base") ||
               (doubtsPointers && !isa<AllocaInst, GlobalValue>(object) &&
                !isCallTo(object, "twGlobals"));
      })) {
    return;
  }
  IRBuilder<> builder(&access);
  const auto *fixed = dyn_cast<ConstantInt>(size);
  uint64_t alignment = 1;
  if (fixed && !isa<MemIntrinsic>(access) && fixed->getZExtValue() <= 4) {
    alignment = PowerOf2Ceil(fixed->getZExtValue());
    Value *base = threadPointer(*access.getFunction(), "twL1Base");
    Value *offset = builder.CreatePtrDiff(builder.getInt8Ty(), pointer, base);
    // An address that is misaligned or out of range takes the shadow of address
    // 0, which is never written.
    Value *stray =
        builder.CreateAnd(offset, ~uint64_t{kTwShadowOffset - alignment});
    Value *granule = builder.CreateSelect(
        builder.CreateIsNull(stray), builder.CreateLShr(offset, kTwShadowShift),
        builder.getInt64(0));
    Value *state = builder.CreateLoad(
        builder.getInt8Ty(),
        builder.CreatePtrAdd(builder.CreatePtrAdd(base, granule),
                             builder.getInt64(kTwShadowOffset)));
    if (!isStore) {
      state = builder.CreateAnd(state, kTwWritten | kTwLanding);
    }
    enterRareBlock(builder,
                   builder.CreateICmpNE(state, builder.getInt8(kTwWritten)));
  }
  callRuntime(builder, "twCheckAccess", builder.getVoidTy(),
              {pointer, builder.CreateZExt(size, builder.getInt64Ty()),
               builder.getInt32(alignment), builder.getInt32(isStore)});
}

} // namespace

void checkMemory(Function &function) {
  const DataLayout &layout = function.getDataLayout();
  SmallVector<Instruction *> all(make_pointer_range(instructions(function)));
  for (Instruction *instruction : all) {
    IRBuilder<> builder(instruction);
    if (Value *pointer = getLoadStorePointerOperand(instruction)) {
      checkAccess(*instruction, pointer,
                  builder.getInt64(
                      layout.getTypeStoreSize(getLoadStoreType(instruction))),
                  isa<StoreInst>(instruction));
    } else if (auto *block = dyn_cast<MemIntrinsic>(instruction)) {
      if (auto *copy = dyn_cast<MemTransferInst>(block)) {
        checkAccess(*copy, copy->getRawSource(), copy->getLength(), false);
      }
      checkAccess(*block, block->getRawDest(), block->getLength(), true);
    } else if (auto *array = dyn_cast<AllocaInst>(instruction)) {
      const std::optional<TypeSize> size = array->getAllocationSize(layout);
      if (size && size->getFixedValue() > kSmallArray) {
        builder.SetInsertPoint(array->getParent()->getTerminator());
        callRuntime(builder, "twCheckLocalMemory", builder.getVoidTy(),
                    {builder.getInt64(*size), builder.getInt32(false)});
      }
    }
  }
}

} // namespace tilewright::tools
