#include "tools/tilewright-cc/passes/Passes.h"

#include "tools/tilewright-cc/passes/RuntimeCalls.h"

#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace tilewright::tools {
namespace {

/// Makes a fault of each call that only the host's libraries could serve.
void refuseHostCalls(Module &module) {
  // A pattern of symbols, and what to say.
  const std::pair<Regex, StringRef> refusals[] = {
      {Regex("^(_?exit|_Exit|quick_exit)$"),
       "a kernel cannot end the process; return instead"},
      {Regex("^(malloc|calloc|realloc|aligned_alloc|_Zn[wa]m.*)$"),
       "a kernel has no heap; use an array or a circular buffer"},
      {Regex("^abort$"), "it called abort"},
      {Regex("^__assert_fail$|__glibcxx_assert_fail"), "an assert failed"},
      {Regex("^_ZSt[0-9]+__throw_"),
       "a check of the C++ library failed, such as that of an index"}};
  for (Function &function : module) {
    for (const auto &[symbols, text] : refusals) {
      if (!function.isDeclaration() || !symbols.match(function.getName())) {
        continue;
      }
      for (User *user : function.users()) {
        if (auto *call = dyn_cast<CallInst>(user)) {
          IRBuilder<> builder(call);
          callRuntime(builder, "twFail", builder.getVoidTy(),
                      builder.CreateGlobalString(text));
        }
      }
    }
  }
}

/// A call's return address then tells every function that it was made through,
/// so a fault in a header can name the kernel's line. A debugger has the stack.
void inlineEverything(Module &module) {
  for (Function &function : module) {
    if (!function.isDeclaration() && !function.hasOptNone()) {
      function.removeFnAttr(Attribute::NoInline);
      function.addFnAttr(Attribute::AlwaysInline);
    }
  }
}

template <void (*transform)(Module &)>
struct KernelPass : PassInfoMixin<KernelPass<transform>> {
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    transform(module);
    return PreservedAnalyses::none();
  }
};

/// Runs before the optimiser can draw conclusions from small addresses.
void prepare(Module &module) {
  relocate(module);
  refuseHostCalls(module);
  inlineEverything(module);
}

/// Runs last, when variables are in registers and need no checks.
void instrument(Module &module) {
  for (Function &function : module) {
    if (!function.isDeclaration()) {
      measure(function, checkMemory);
      function.removeFnAttr(Attribute::Memory);
    }
  }
}

} // namespace

void addKernelPasses(PassBuilder &builder) {
  builder.registerPipelineStartEPCallback(
      [](ModulePassManager &passes, OptimizationLevel) {
        passes.addPass(KernelPass<prepare>());
      });
  builder.registerOptimizerLastEPCallback(
      [](ModulePassManager &passes, OptimizationLevel, ThinOrFullLTOPhase) {
        passes.addPass(KernelPass<instrument>());
      });
}

} // namespace tilewright::tools
