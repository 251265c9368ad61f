// What ttmlir-compile and ttmlir-translate do around their real work.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tt {

/// The exit status for a wrong command line.
constexpr int kBadUsage = 2;

using ModuleAction = function_ref<LogicalResult(ModuleOp, raw_ostream &)>;

/// Makes `--version` print the tool's name and the release.
void setVersion(StringRef tool);

/// Imports a file and runs `action` on it, reporting with source lines. The
/// output appears whole or not at all. `-` is standard input or output.
LogicalResult processFile(StringRef input, StringRef output,
                          ModuleAction action);

} // namespace mlir::tt
