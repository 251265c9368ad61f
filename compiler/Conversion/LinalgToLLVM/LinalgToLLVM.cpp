#include "compiler/Conversion/LinalgToLLVM/LinalgToLLVM.h"

#include "compiler/Conversion/LinalgToLLVM/Steps.h"
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Passes.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Dialect/Arith/Transforms/BufferDeallocationOpInterfaceImpl.h"
#include "mlir/Dialect/Arith/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Bufferization/Pipelines/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/FuncBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/Transforms/AllocationOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/SCF/Transforms/BufferDeallocationOpInterfaceImpl.h"
#include "mlir/Dialect/SCF/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/IR/TensorInferTypeOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/Transforms/SubsetInsertionOpInterfaceImpl.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::tt {

#define GEN_PASS_DEF_LINALGTOLLVM
#include "compiler/Passes.h.inc"

namespace {

/// One of the functions in Steps.h, as a pass.
class StepPass final : public PassWrapper<StepPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StepPass)

  using Step = LogicalResult (*)(ModuleOp);
  StepPass(StringRef name, Step step) : name(name), step(step) {}

  StringRef getName() const override { return name; }
  void runOnOperation() override {
    if (failed(step(getOperation()))) {
      signalPassFailure();
    }
  }

private:
  StringRef name;
  Step step;
};

void addStep(OpPassManager &pm, StringRef name, StepPass::Step step) {
  pm.addPass(std::make_unique<StepPass>(name, step));
}

void addBufferization(OpPassManager &pm) {
  using namespace bufferization;
  OneShotBufferizePassOptions options;
  options.bufferizeFunctionBoundaries = true;
  options.functionBoundaryTypeConversion = LayoutMapOption::IdentityLayoutMap;
  pm.addPass(createOneShotBufferizePass(options));
  addStep(pm, "CopyRepeatedResults", cpu::copyRepeatedResults);
  pm.addPass(createBufferResultsToOutParamsPass(
      {.hoistStaticAllocs = true, .modifyPublicFunctions = true}));
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createOwnershipBasedBufferDeallocationPass());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createBufferDeallocationSimplificationPass());
  pm.addPass(createLowerDeallocationsPass());
  pm.addPass(createCanonicalizerPass());
  pm.addNestedPass<func::FuncOp>(createOptimizeAllocationLivenessPass());
}

void addLinalgToLLVM(OpPassManager &pm) {
  addStep(pm, "PrepareFunctions", cpu::prepareFunctions);
  addStep(pm, "FuseElementwise", cpu::fuseElementwise);
  addBufferization(pm);
  addStep(pm, "PadEmptyArguments", cpu::padEmptyArguments);
  addStep(pm, "BuildKernels", cpu::buildKernels);
  addStep(pm, "StoreBFloatsAsIntegers", cpu::storeBFloatsAsIntegers);
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
  pm.addPass(createSCFToControlFlowPass());
  // The C library is accurate where MLIR's own expansions cancel.
  pm.addPass(createConvertMathToLibmPass());
  pm.addPass(createConvertMathToLLVMPass());
  pm.addPass(createConvertVectorToLLVMPass());
  pm.addPass(createArithToLLVMConversionPass());
  pm.addPass(createFinalizeMemRefToLLVMConversionPass());
  pm.addPass(createConvertFuncToLLVMPass({.useBarePtrCallConv = true}));
  pm.addPass(createConvertControlFlowToLLVMPass());
  pm.addPass(createUBToLLVMConversionPass());
  pm.addPass(createReconcileUnrealizedCastsPass());
  addStep(pm, "AddEntryPoints", cpu::addEntryPoints);
}

/// Runs the pipeline on the module that holds the CPU's code, which may be the
/// top one or nested in it.
struct LinalgToLLVM final : impl::LinalgToLLVMBase<LinalgToLLVM> {
  LinalgToLLVM() { addLinalgToLLVM(pipeline); }

  void getDependentDialects(DialectRegistry &registry) const override {
    pipeline.getDependentDialects(registry);
    createConvertTTIRToLinalg()->getDependentDialects(registry);
  }
  void runOnOperation() override {
    ModuleOp code = getCpuCode(getOperation());
    if (!code.getOps<func::FuncOp>().empty() &&
        failed(runPipeline(pipeline, code))) {
      signalPassFailure();
    }
  }

  OpPassManager pipeline{ModuleOp::getOperationName()};
};

} // namespace

void buildCpuModulePipeline(OpPassManager &topLevel) {
  // The import leaves no other nested module.
  OpPassManager &pm = topLevel.nest<ModuleOp>();
  pm.addPass(createConvertTTIRToLinalg());
  pm.addPass(createLinalgToLLVM());
}

void registerCpuDialects(DialectRegistry &registry) {
  createLinalgToLLVM()->getDependentDialects(registry);
  arith::registerBufferDeallocationOpInterfaceExternalModels(registry);
  arith::registerBufferizableOpInterfaceExternalModels(registry);
  bufferization::func_ext::registerBufferizableOpInterfaceExternalModels(
      registry);
  linalg::registerBufferizableOpInterfaceExternalModels(registry);
  memref::registerAllocationOpInterfaceExternalModels(registry);
  scf::registerBufferDeallocationOpInterfaceExternalModels(registry);
  scf::registerBufferizableOpInterfaceExternalModels(registry);
  tensor::registerBufferizableOpInterfaceExternalModels(registry);
  tensor::registerInferTypeOpInterfaceExternalModels(registry);
  tensor::registerSubsetOpInterfaceExternalModels(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

} // namespace mlir::tt
