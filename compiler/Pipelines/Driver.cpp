#include "compiler/Pipelines/Driver.h"

#include "compiler/Import/Import.h"
#include "compiler/Pipelines/Registration.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/Support/FileUtilities.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/WithColor.h"

#include <csignal>

namespace mlir::tt {

namespace cl = llvm::cl;
namespace fs = llvm::sys::fs;

Tool::Tool(StringRef name, int &argc, char **&argv)
    : init(argc, argv), arguments(argv, argc) {
  // A limit on file sizes is then a failed write, and no crash.
  std::signal(SIGXFSZ, SIG_IGN);
  cl::HideUnrelatedOptions(category);
  cl::SetVersionPrinter([name](raw_ostream &stream) {
    stream << name << " (Tilewright) " TILEWRIGHT_VERSION "\n";
  });
  llvm::setBugReportMsg("Tilewright crashed. Please report this, with the "
                        "input and the backtrace.\n");
}

LogicalResult Tool::parse(StringRef overview, ArrayRef<StringRef> shown) {
  for (auto [name, option] : cl::getRegisteredOptions()) {
    if (llvm::is_contained({"help", "version"}, name) ||
        llvm::is_contained(option->Categories, &category) ||
        option->getOptionHiddenFlag() != cl::NotHidden) {
      continue;
    }
    if (llvm::is_contained(shown, name)) {
      option->addCategory(category);
    } else {
      option->setHiddenFlag(cl::Hidden);
    }
  }
  if (cl::ParseCommandLineOptions(arguments.size(), arguments.data(), overview,
                                  &llvm::errs())) {
    return success();
  }
  llvm::WithColor::note() << "--help lists the options and their values\n";
  return failure();
}

LogicalResult reportError(const Twine &message) {
  llvm::WithColor::error() << message << "\n";
  return failure();
}

static std::error_code writeAll(llvm::raw_fd_ostream &stream, StringRef bytes) {
  stream << bytes;
  stream.flush();
  std::error_code error = stream.error();
  stream.clear_error();
  return error;
}

static std::error_code writeFile(StringRef path, StringRef bytes) {
  std::error_code error;
  // A pipe or a device cannot be replaced.
  if (path == "-" || (fs::exists(path) && !fs::is_regular_file(path))) {
    llvm::raw_fd_ostream stream(path, error);
    return error ? error : writeAll(stream, bytes);
  }
  // A link stays, and what it names is replaced.
  SmallString<128> real;
  if (fs::real_path(path, real)) {
    real = path;
  }
  llvm::Expected<fs::TempFile> draft =
      fs::TempFile::create(real + ".tmp-%%%%%%");
  if (!draft) {
    return llvm::errorToErrorCode(draft.takeError());
  }
  llvm::raw_fd_ostream stream(draft->FD, /*shouldClose=*/false);
  if ((error = writeAll(stream, bytes))) {
    llvm::consumeError(draft->discard());
    return error;
  }
  return llvm::errorToErrorCode(draft->keep(real));
}

LogicalResult writeOutput(StringRef path, StringRef bytes) {
  if (std::error_code error = writeFile(path, bytes)) {
    return reportError("cannot write " +
                       (path == "-" ? "to standard output" : path) + ": " +
                       error.message());
  }
  return success();
}

LogicalResult processFile(StringRef input, StringRef output,
                          ModuleAction action) {
  if (input != "-" && fs::is_regular_file(input) &&
      fs::equivalent(input, output)) {
    return reportError("the output would replace the input, " + input);
  }
  std::string message;
  std::unique_ptr<llvm::MemoryBuffer> file = openInputFile(input, &message);
  if (!file) {
    return reportError(message);
  }
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(file), SMLoc());
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry);
  // The source line says more than the lowered op would.
  context.printOpOnDiagnostic(false);
  // The import has better advice about these than the parser.
  context.allowUnregisteredDialects();
  SourceMgrDiagnosticHandler handler(sources, &context);
  // It would begin an error in an option with `<unknown>:0:`.
  ScopedDiagnosticHandler placeless(&context, [](Diagnostic &diagnostic) {
    if (!isa<UnknownLoc>(diagnostic.getLocation()) ||
        diagnostic.getSeverity() != DiagnosticSeverity::Error ||
        !diagnostic.getNotes().empty()) {
      return failure();
    }
    (void)reportError(diagnostic.str());
    return success();
  });

  OwningOpRef<ModuleOp> module = loadModule(sources, context);
  std::string result;
  llvm::raw_string_ostream stream(result);
  return success(module && succeeded(action(*module, stream)) &&
                 succeeded(writeOutput(output, result)));
}

} // namespace mlir::tt
