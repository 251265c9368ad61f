#include "tools/tilewright-cc/Compile.h"

#include "tools/tilewright-cc/passes/Passes.h"

#include "clang/Basic/Stack.h"
#include "clang/CodeGen/CodeGenAction.h"
#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"
#include "clang/Frontend/CompilerInstance.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"

namespace tilewright::tools {

/// Clang's driver turns its flags into those of its front end.
static bool parseFlags(llvm::ArrayRef<const char *> arguments,
                       clang::CompilerInvocation &invocation) {
  clang::DiagnosticOptions options;
  auto diagnostics = clang::CompilerInstance::createDiagnostics(
      *llvm::vfs::getRealFileSystem(), options);
  clang::driver::Driver driver(arguments[0], "x86_64-linux-gnu", *diagnostics);
  const std::unique_ptr<clang::driver::Compilation> plan(
      driver.BuildCompilation(arguments));
  return !diagnostics->hasErrorOccurred() && plan->getJobs().size() == 1 &&
         clang::CompilerInvocation::CreateFromArgs(
             invocation, plan->getJobs().begin()->getArguments(), *diagnostics);
}

bool compileKernels(llvm::ArrayRef<const char *> flags,
                    const std::string &headers, const std::string &object) {
  clang::noteBottomOfStack();
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmParser();
  llvm::InitializeNativeTargetAsmPrinter();

  std::vector<const char *> arguments = {"tilewright-cc", "--no-default-config",
                                         "-nostdinc"};
  const std::string folders[] = {headers + "/c++", headers + "/clang",
                                 headers + "/c"};
  for (const std::string &folder : folders) {
    arguments.insert(arguments.end(), {"-isystem", folder.c_str()});
  }
  llvm::append_range(arguments, flags);
  arguments.insert(arguments.end(),
                   {"-c", "-o", object.c_str(), "-x", "c++", "-"});
  auto compiler = std::make_unique<clang::CompilerInstance>();
  if (!parseFlags(arguments, compiler->getInvocation())) {
    return false;
  }

  arguments.resize(1);
  for (const std::string &option : compiler->getFrontendOpts().LLVMArgs) {
    arguments.push_back(option.c_str());
  }
  llvm::cl::ParseCommandLineOptions(arguments.size(), arguments.data());
  compiler->getCodeGenOpts().PassBuilderCallbacks.emplace_back(addKernelPasses);
  compiler->createVirtualFileSystem();
  compiler->createDiagnostics();
  auto action = std::make_unique<clang::EmitObjAction>();
  const bool succeeded = compiler->ExecuteAction(*action);
  // The process is about to end, and freeing these takes time.
  llvm::BuryPointer(std::move(action));
  llvm::BuryPointer(std::move(compiler));
  return succeeded;
}

} // namespace tilewright::tools
