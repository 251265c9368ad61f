// The passes that fit a kernel to the simulator.
#pragma once

namespace llvm {
class Function;
class Module;
class PassBuilder;
} // namespace llvm

namespace tilewright::tools {

/// Adds all of them, each at its place in the optimiser's pipeline.
void addKernelPasses(llvm::PassBuilder &builder);

/// Gives L1 addresses and global variables a place in the running core's
/// memory.
void relocate(llvm::Module &module);

/// Checks loads and stores against L1's shadow and the bounds of local arrays.
void checkMemory(llvm::Function &function);

/// Counts the cycles of the function as it stands, and has it give way in
/// loops. `addChecks` then adds what a chip would not run.
void measure(llvm::Function &function, void (*addChecks)(llvm::Function &));

} // namespace tilewright::tools
