#include "compiler/Pipelines/Pipelines.h"

#include "compiler/Conversion/LinalgToLLVM/LinalgToLLVM.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::tt {

void addOptionsPass(OpPassManager &manager, const PipelineOptions &options) {
  manager.addPass(createApplyOptions({options.fastMath, options.fidelity,
                                      options.fp32DestAcc, options.mathApprox,
                                      options.weightDtype}));
}

void buildMetalPipeline(OpPassManager &manager,
                        const PipelineOptions &options) {
  addOptionsPass(manager, options);
  addLoweringPasses(manager, options);
}

void addLoweringPasses(OpPassManager &manager, const PipelineOptions &options) {
  manager.addPass(createRecordSource());
  addDevicePasses(manager, options);

  // What the user sends to the CPU goes there as the model spells it.
  if (options.cpuFallback == CpuFallback::All) {
    manager.addPass(createPlace({CpuFallback::All}));
  }
  manager.addPass(createCpuHoistTransform({llvm::to_vector(options.hoistOps)}));

  // The rest becomes core ops, and those that the device lacks follow.
  manager.addPass(createDecompose());
  manager.addPass(createDescribeInputs());
  manager.addPass(createGradeProducts());
  manager.addPass(createPlace({options.cpuFallback}));
  manager.addPass(createCpuHoistTransform());
  buildCpuModulePipeline(manager);

  // Group the device's ops into dispatches.
  manager.addPass(createSplitWideTypes());
  manager.addPass(createCSEPass());
  manager.addPass(createOptimize({options.enableFusion}));
  manager.addPass(createCSEPass());
  manager.addPass(createFuse({options.enableFusion}));

  // Plan memory, then write the kernels.
  manager.addPass(createAllocate());
  manager.addPass(createConvertTTIRToTTMetal());
}

void addReferencePasses(OpPassManager &manager, ReferenceKind kind,
                        bool fastMath) {
  manager.addPass(createApplyOptions(
      {.fastMath = fastMath, .weightDtype = WeightDtype::Tagged}));
  manager.addPass(createDecompose());
  // The products of a dispatch were graded within their whole program. The
  // results get no allowance for a shortcut that the user did not ask for.
  if (kind == ReferenceKind::Perturbed) {
    manager.addPass(createGradeProducts({.asDeclared = true}));
  }
  manager.addPass(createMakeReference({kind}));
}

void registerMetalPipelines() {
  for (StringRef name :
       {"ttir-to-ttmetal-pipeline", "ttir-to-ttmetal-backend-pipeline"}) {
    PassPipelineRegistration<PipelineOptions>(name, "Lowers TTIR to TTMetal",
                                              buildMetalPipeline);
  }
  struct RegisterOptions : DeviceOptions<RegisterOptions> {};
  PassPipelineRegistration<RegisterOptions>(
      "ttcore-register-device",
      "Runs --ttir-load-system-desc and --ttir-implicit-device",
      [](OpPassManager &manager, const RegisterOptions &options) {
        addDevicePasses(manager, options);
      });
  PassPipelineRegistration<>("ttcore-mark-functions-as-forward",
                             "Does nothing: every public function is a program",
                             [](OpPassManager &) {});
}

} // namespace mlir::tt
