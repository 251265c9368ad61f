// How instrumented code calls the functions of the simulator's abi.h.
#pragma once

#include "llvm/IR/IRBuilder.h"

namespace tilewright::tools {

llvm::CallInst *callRuntime(llvm::IRBuilder<> &builder, llvm::StringRef name,
                            llvm::Type *result,
                            llvm::ArrayRef<llvm::Value *> arguments = {});

bool isCallTo(const llvm::Value *value, llvm::StringRef name);

/// The pointer that the runtime's `name` returns, fetched once for a function.
llvm::Instruction *threadPointer(llvm::Function &function,
                                 llvm::StringRef name);

/// Moves the builder into a new block that runs when `condition` holds.
void enterRareBlock(llvm::IRBuilder<> &builder, llvm::Value *condition);

} // namespace tilewright::tools
