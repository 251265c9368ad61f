// What the ttmlir-* tools do around their real work.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"

namespace mlir::tt {

/// The exit status for a wrong command line.
constexpr int kBadUsage = 2;

/// The first thing that a tool's `main` makes. It gives the tool `--version`,
/// and keeps the hundreds of options of LLVM's back ends out of its help.
class Tool {
public:
  Tool(StringRef name, int &argc, char **&argv);

  /// Parses the command line. `--help` shows the options of `category` and
  /// those of MLIR's that are in `shown`, and `--help-hidden` the others too.
  LogicalResult parse(StringRef overview, ArrayRef<StringRef> shown = {});

  llvm::cl::OptionCategory category{"Options"};

private:
  llvm::InitLLVM init;
  ArrayRef<char *> arguments;
};

/// Reports an error that has no location.
LogicalResult reportError(const Twine &message);

/// A file appears whole or not at all. `-` is standard output.
LogicalResult writeOutput(StringRef path, StringRef bytes);

using ModuleAction = function_ref<LogicalResult(ModuleOp, raw_ostream &)>;

/// Imports a file and runs `action` on it, reporting with source lines. `-` is
/// standard input or output.
LogicalResult processFile(StringRef input, StringRef output,
                          ModuleAction action);

} // namespace mlir::tt
