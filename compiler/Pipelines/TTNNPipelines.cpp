#include "compiler/Pipelines/TTNNPipelines.h"

#include "compiler/Conversion/TTIRToTTNN/TTIRToTTNN.h"
#include "compiler/Conversion/TTNNToTTIR/TTNNToTTIR.h"
#include "compiler/Dialect/TT/TTDialect.h"
#include "compiler/Dialect/TTIR/Hoist/Hoist.h"
#include "compiler/Dialect/TTIR/TTIRDialect.h"
#include "compiler/Dialect/TTNN/TTNNOps.h"
#include "compiler/Target/Flatbuffer/Flatbuffer.h"
#include "compiler/Transforms/Programs.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"

#include <deque>

namespace mlir::tt {
namespace {

/// tt-mlir's options that trade compile time, memory or accuracy for speed, or
/// report on that.
// clang-format off
constexpr StringLiteral kTuningOptions[] = {
    "check-unique-locs", "composite-resolution", "compute-cfg-dst-full-sync-en",
    "compute-cfg-packer-l1-acc", "decision-trace-dir", "disable-workarounds",
    "enable-activation-dtype-lowering", "enable-compile-time-stats",
    "enable-const-eval", "enable-const-eval-inputs-to-system-memory",
    "enable-cpu-hoisted-const-eval", "enable-create-d2m-subgraphs",
    "enable-d2m-elementwise-fusion", "enable-decision-trace",
    "enable-decomposition-workaround-pass",
    "enable-dram-space-saving-optimization-pass",
    "enable-erase-inverse-ops-pass",
    "enable-fusing-conv2d-with-multiply-pattern", "enable-fusing-pass",
    "enable-implicit-broadcast-folding-pass", "enable-layout-workaround-pass",
    "enable-optimizer", "enable-permute-matmul-fusion",
    "enable-permute-slice-after-matmul-fusion", "enable-remove-dead-values",
    "enable-trace", "enable-ttnn-decomposition-pass",
    "experimental-kv-cache-dtype", "experimental-weight-dtype",
    "insert-memreconfig", "max-fallback-attempts", "max-legal-layouts",
    "memory-layout-analysis-enabled", "memory-layout-analysis-policy",
    "memreconfig-enabled", "mesh-topology", "optimization-level",
    "override-conv2d-config", "override-conv3d-config", "override-input-layout",
    "override-output-layout", "row-major-enabled", "tensor-l1-usage-cap",
    "ttnn-perf-metrics-enabled", "ttnn-perf-metrics-output-file",
    "ttnn-perf-metrics-verbose-output-enabled", "use-mock-allocator-state"};
// clang-format on

/// Our options, and those that tt-mlir's scripts pass.
struct TTNNOptions : PipelineOptions {
  TTNNOptions() {
    for (StringRef name : kTuningOptions) {
      tuning.emplace_back(*this, name, llvm::cl::desc("Has no effect"));
    }
  }

  ListOption<int64_t> meshShape{*this, "mesh-shape",
                                llvm::cl::desc("Must be a single device")};
  Option<Fidelity> otherFidelity{*this, "compute-cfg-math-fidelity",
                                 llvm::cl::desc("Same as math-fidelity"),
                                 llvm::cl::init(Fidelity::Auto),
                                 getFidelityValues()};
  Option<Choice> otherFp32DestAcc{*this, "compute-cfg-fp32-dest-acc-en",
                                  llvm::cl::desc("Same as fp32-dest-acc"),
                                  llvm::cl::init(Choice::Auto),
                                  getChoiceValues()};
  Option<Choice> otherMathApprox{*this, "compute-cfg-math-approx-mode",
                                 llvm::cl::desc("Same as math-approx"),
                                 llvm::cl::init(Choice::Auto),
                                 getChoiceValues()};
  std::deque<Option<std::string>> tuning;
};

/// One step of a pipeline that acts on its options, and so is no pass to name.
struct StepPass final : PassWrapper<StepPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StepPass)

  explicit StepPass(std::function<LogicalResult(ModuleOp)> step)
      : step(std::move(step)) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<ttnn::TTNNDialect>();
  }
  void runOnOperation() override {
    if (failed(step(getOperation()))) {
      signalPassFailure();
    }
  }

  std::function<LogicalResult(ModuleOp)> step;
};

/// Kernels are generated later, from the IR alone, so it has to hold these.
std::unique_ptr<Pass> recordComputeOptions(Fidelity fidelity, Choice wide,
                                           Choice approximate) {
  return std::make_unique<StepPass>([=](ModuleOp module) {
    Builder builder(module);
    NamedAttrList chosen;
    if (fidelity != Fidelity::Auto) {
      constexpr StringLiteral kNames[] = {"lofi", "hifi2", "hifi3", "hifi4"};
      chosen.set(
          kMathFidelityAttrName,
          builder.getStringAttr(kNames[int(fidelity) - int(Fidelity::LoFi)]));
    }
    for (auto [name, choice] : {std::pair(kFp32DestAccAttrName, wide),
                                std::pair(kMathApproxAttrName, approximate)}) {
      if (choice != Choice::Auto) {
        chosen.set(name, builder.getBoolAttr(choice == Choice::True));
      }
    }
    for (func::FuncOp program : getPrograms(module)) {
      for (Operation &op : program.getOps()) {
        for (NamedAttribute option : chosen) {
          if (isa<ttir::TTIRDialect>(op.getDialect()) &&
              op.getNumOperands() != 0 && !op.hasAttr(option.getName())) {
            op.setAttr(option.getName(), option.getValue());
          }
        }
      }
    }
    return success();
  });
}

std::unique_ptr<Pass> recordWeightDtype(WeightDtype choice) {
  return std::make_unique<StepPass>([=](ModuleOp module) {
    if (choice != WeightDtype::Keep) {
      module->setAttr(
          ttnn::kWeightDtypeAttr,
          StringAttr::get(module.getContext(),
                          choice == WeightDtype::Bfp8 ? "bfp8" : "tagged"));
    }
    return success();
  });
}

std::unique_ptr<Pass> answerForeignOptions(const TTNNOptions &options) {
  SmallVector<StringRef> given;
  for (const auto &option : options.tuning) {
    if (option.hasValue()) {
      given.push_back(option.getArgStr());
    }
  }
  SmallVector<int64_t> mesh = llvm::to_vector(options.meshShape);
  return std::make_unique<StepPass>([=](ModuleOp module) -> LogicalResult {
    Location nowhere = UnknownLoc::get(module.getContext());
    if (!llvm::all_of(mesh, [](int64_t length) { return length == 1; })) {
      return emitError(nowhere, "mesh-shape=")
             << mesh << " is not supported: a program runs on one device, so "
             << "export the model for a 1x1 mesh";
    }
    if (!given.empty()) {
      emitRemark(nowhere, "ignoring options that only tune tt-mlir for speed: ")
          << llvm::join(given, ", ");
    }
    return success();
  });
}

} // namespace

void buildTTNNPipeline(OpPassManager &manager, const PipelineOptions &options) {
  manager.addPass(createLoadSystemDesc({options.systemDescPath, options.arch}));
  manager.addPass(createImplicitDevice({llvm::to_vector(options.deviceShape)}));
  manager.addPass(createCSEPass());

  // Whole ops go to the CPU, where the Metal pipeline can send parts of one.
  manager.addPass(
      createCpuHoistTransformPass(llvm::to_vector(options.hoistOps)));
  manager.addPass(createPlace({options.cpuFallback}));
  manager.addPass(createCpuHoistTransformPass());

  manager.addPass(recordComputeOptions(options.fidelity, options.fp32DestAcc,
                                       options.mathApprox));
  manager.addPass(recordWeightDtype(options.weightDtype));
  manager.addPass(createConvertTTIRToTTNNPass());
  manager.addPass(createTTNNDeallocatePass());
}

LogicalResult translateTTNNToFlatbuffer(ModuleOp module, raw_ostream &os) {
  PipelineOptions options;
  options.cpuFallback = CpuFallback::Off;
  options.enableFusion = false;
  if (auto dtype = module->getAttrOfType<StringAttr>(ttnn::kWeightDtypeAttr)) {
    options.weightDtype =
        dtype == "bfp8" ? WeightDtype::Bfp8 : WeightDtype::Tagged;
  }
  PassManager manager(module.getContext());
  manager.addPass(createConvertTTNNToTTIRPass());
  buildMetalPipeline(manager, options);
  return success(
      succeeded(manager.run(module)) &&
      succeeded(translateToFlatbuffer(module, os, tilewright::FileKind::TTNN)));
}

void registerTTNNPipelines() {
  for (StringRef name :
       {"ttir-to-ttnn-backend-pipeline", "ttir-to-ttnn-runtime-pipeline"}) {
    PassPipelineRegistration<TTNNOptions>(
        name, "Lowers TTIR to TTNN",
        [](OpPassManager &manager, const TTNNOptions &options) {
          manager.addPass(answerForeignOptions(options));
          manager.addPass(recordComputeOptions(options.otherFidelity,
                                               options.otherFp32DestAcc,
                                               options.otherMathApprox));
          buildTTNNPipeline(manager, options);
        });
  }
}

} // namespace mlir::tt
