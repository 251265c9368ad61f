#include "compiler/Driver.h"

#include "compiler/Import/Import.h"
#include "compiler/Registration.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/Support/FileUtilities.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/WithColor.h"

namespace mlir::tt {

void setVersion(StringRef tool) {
  llvm::cl::SetVersionPrinter([tool](raw_ostream &stream) {
    stream << tool << " (Tilewright) " TILEWRIGHT_VERSION "\n";
  });
}

LogicalResult processFile(StringRef input, StringRef output,
                          ModuleAction action) {
  std::string message;
  std::unique_ptr<llvm::MemoryBuffer> file = openInputFile(input, &message);
  if (!file) {
    llvm::WithColor::error() << message << "\n";
    return failure();
  }
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(file), SMLoc());
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry);
  // The source line says more than the lowered op would.
  context.printOpOnDiagnostic(false);
  SourceMgrDiagnosticHandler handler(sources, &context);

  OwningOpRef<ModuleOp> module = loadModule(sources, context);
  std::string result;
  llvm::raw_string_ostream stream(result);
  if (!module || failed(action(*module, stream))) {
    return failure();
  }
  if (llvm::Error error = llvm::writeToOutput(output, [&](raw_ostream &os) {
        os << result;
        return llvm::Error::success();
      })) {
    llvm::WithColor::error() << llvm::toString(std::move(error)) << "\n";
    return failure();
  }
  return success();
}

} // namespace mlir::tt
