#include "compiler/Driver.h"
#include "compiler/Import/Import.h"
#include "compiler/Registration.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;

constexpr StringLiteral kOverview = R"(Runs Tilewright's passes on an MLIR file.

Example:
  ttmlir-opt --ttir-to-ttmetal-pipeline model.mlir -o lowered.mlir
)";

namespace {
/// Runs a whole pipeline as one pass.
class PipelinePass final
    : public PassWrapper<PipelinePass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PipelinePass)

  explicit PipelinePass(const OpPassManager &pipeline) : pipeline(pipeline) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    pipeline.getDependentDialects(registry);
  }
  void runOnOperation() override {
    if (failed(runPipeline(pipeline, getOperation()))) {
      signalPassFailure();
    }
  }

private:
  OpPassManager pipeline;
};
} // namespace

/// Puts the import in front of the passes that the command line asks for.
static LogicalResult addPasses(const MlirOptMainConfig &options,
                               PassManager &manager) {
  manager.addPass(tt::createImportPass());
  TypeID import = manager.begin()->getTypeID();
  if (failed(options.setupPassPipeline(manager))) {
    return failure();
  }
  // `--pass-pipeline` replaces whatever was there.
  if (manager.empty() || manager.begin()->getTypeID() != import) {
    auto given = std::make_unique<PipelinePass>(manager);
    manager.clear();
    manager.addPass(tt::createImportPass());
    manager.addPass(std::move(given));
  }
  return success();
}

static int fail(const Twine &message) {
  llvm::WithColor::error() << message << "\n";
  return EXIT_FAILURE;
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  DialectRegistry registry;
  tt::registerDialects(registry);
  tt::registerPasses();
  tt::setVersion("ttmlir-opt");
  auto [inputPath, outputPath] =
      registerAndParseCLIOptions(argc, argv, kOverview, registry);

  const MlirOptMainConfig options = MlirOptMainConfig::createFromCLOptions();
  MlirOptMainConfig config = options;
  config.verifyOnParsing(false).setPassPipelineSetupFn(
      [&](PassManager &manager) { return addPasses(options, manager); });
  if (options.shouldShowDialects() || options.shouldListPasses()) {
    return asMainReturnCode(
        MlirOptMain(argc, argv, inputPath, outputPath, registry));
  }

  std::string message;
  std::unique_ptr<llvm::MemoryBuffer> file = openInputFile(inputPath, &message);
  if (!file) {
    return fail(message);
  }
  llvm::Expected<StringRef> text = tt::prepareSource(*file);
  if (!text) {
    return fail(file->getBufferIdentifier() + ": " +
                llvm::toString(text.takeError()));
  }
  // The output appears whole or not at all.
  std::string output;
  llvm::raw_string_ostream stream(output);
  if (failed(MlirOptMain(
          stream,
          llvm::MemoryBuffer::getMemBuffer(*text, file->getBufferIdentifier()),
          registry, config))) {
    return EXIT_FAILURE;
  }
  if (llvm::Error error =
          llvm::writeToOutput(outputPath, [&](raw_ostream &destination) {
            destination << output;
            return llvm::Error::success();
          })) {
    return fail(llvm::toString(std::move(error)));
  }
  return EXIT_SUCCESS;
}
