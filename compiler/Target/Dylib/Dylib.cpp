#include "compiler/Target/Dylib/Dylib.h"

#include "compiler/Conversion/LinalgToLLVM/LinalgToLLVM.h"
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Target/Dylib/Linker.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm-c/Target.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::tt {

/// What loop nests need of -O3, at a fraction of its compile time.
constexpr StringLiteral kOptimisations =
    "inferattrs,function("
    "early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(licm,loop-rotate,licm),loop(indvars),correlated-propagation,"
    "reassociate,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(licm,simple-loop-unswitch<nontrivial>),simplifycfg,"
    "instcombine<no-verify-fixpoint>,loop-mssa(licm),loop(loop-idiom,loop-"
    "deletion),"
    "inject-tli-mappings,loop-vectorize,"
    "instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm))";

/// glibc has had these since 2.35, but LLVM's own table lacks them.
constexpr std::pair<StringLiteral, StringLiteral> kVectorFunctions[] = {
    {"erff", "_ZGVdN8v_erff"},
    {"erfcf", "_ZGVdN8v_erfcf"},
    {"expm1f", "_ZGVdN8v_expm1f"},
    {"log1pf", "_ZGVdN8v_log1pf"},
    {"tanhf", "_ZGVdN8v_tanhf"}};

static std::unique_ptr<llvm::TargetMachine> createMachine() {
  static const llvm::Target *target = [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    std::string unused;
    return llvm::TargetRegistry::lookupTarget(llvm::Triple(kCpuTriple), unused);
  }();
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      llvm::Triple(kCpuTriple), "x86-64", kCpuFeatures, {}, llvm::Reloc::PIC_));
}

/// Asks glibc, as `CPU_FEATURE_ACTIVE(AVX512F)` of <sys/platform/x86.h> does.
static void defineWideTest(llvm::Function &test) {
  constexpr unsigned kLeaf = 1;
  constexpr unsigned kWord = 5;
  constexpr unsigned kBit = 16;
  test.setLinkage(llvm::GlobalValue::InternalLinkage);
  llvm::IRBuilder<> b(llvm::BasicBlock::Create(test.getContext(), "", &test));
  llvm::Value *leaf = b.CreateCall(
      test.getParent()->getOrInsertFunction("__x86_get_cpuid_feature_leaf",
                                            b.getPtrTy(), b.getInt32Ty()),
      b.getInt32(kLeaf));
  llvm::Value *word = b.CreateLoad(
      b.getInt32Ty(), b.CreateConstGEP1_32(b.getInt32Ty(), leaf, kWord));
  b.CreateRet(b.CreateIsNotNull(b.CreateAnd(word, 1U << kBit)));
}

static void optimise(llvm::Module &module, llvm::TargetMachine &machine) {
  if (llvm::Function *test = module.getFunction(kHasWideVectors)) {
    defineWideTest(*test);
  }
  for (llvm::Function &function : module) {
    if (function.getName().ends_with(kWideSuffix)) {
      function.addFnAttr("target-features", (kCpuFeatures + ",+avx512f").str());
    }
    function.addFnAttr("tune-cpu", "generic");
    function.setDoesNotThrow();
  }
  llvm::TargetLibraryInfoImpl library(module.getTargetTriple(),
                                      llvm::VectorLibrary::LIBMVEC);
  for (auto [scalar, vector] : kVectorFunctions) {
    library.addVectorizableFunctions(
        llvm::VecDesc(scalar, vector, llvm::ElementCount::getFixed(8),
                      /*Masked=*/false, "_ZGV_LLVM_N8v", std::nullopt));
  }
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager calls;
  llvm::ModuleAnalysisManager modules;
  functions.registerPass([&] { return llvm::TargetLibraryAnalysis(library); });
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(calls);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, calls, modules);
  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, kOptimisations));
  passes.run(module, modules);
}

FailureOr<CpuLibrary> translateToDylib(ModuleOp cpuModule) {
  for (Operation &op : cpuModule) {
    if (op.getName().getDialectNamespace() != "llvm") {
      return emitError(op.getLoc(), "'")
             << op.getName() << "' is not in the LLVM dialect; run "
             << "--convert-ttir-to-linalg and --linalg-to-llvm-pipeline first";
    }
  }
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module =
      translateModuleToLLVMIR(cpuModule, context, "cpu_module");
  if (!module) {
    return failure();
  }
  std::unique_ptr<llvm::TargetMachine> machine = createMachine();
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());
  optimise(*module, *machine);

  SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  llvm::legacy::PassManager passes;
  machine->addPassesToEmitFile(passes, stream, nullptr,
                               llvm::CodeGenFileType::ObjectFile);
  passes.run(*module);

  llvm::Expected<std::string> bytes = linkSharedLibrary(object);
  if (!bytes) {
    return emitError(cpuModule.getLoc(), "cannot link the code for the CPU: ")
           << llvm::toString(bytes.takeError());
  }
  return CpuLibrary{std::move(*bytes), kCpuTriple.str(), kCpuFeatures.str()};
}

LogicalResult writeDylib(ModuleOp module, raw_ostream &os) {
  FailureOr<CpuLibrary> library = translateToDylib(getCpuCode(module));
  if (succeeded(library)) {
    os << library->bytes;
  }
  return library;
}

} // namespace mlir::tt
