// Compiling a model by running ttmlir-compile, as the runtime links no MLIR.
#pragma once

#include "runtime/binary/CheckedBinary.h"

namespace tilewright {

struct CompiledModel {
  CheckedBinary binary;
  /// The compiler's warnings and remarks.
  std::string diagnostics;
};

/// Options are as in `cpu-fallback=all`. The compiler is $TILEWRIGHT_COMPILER,
/// or the one installed with this library.
Result<CompiledModel> compileFile(const std::filesystem::path &path,
                                  const std::vector<std::string> &options = {});
Result<CompiledModel> compileText(std::string_view text,
                                  const std::vector<std::string> &options = {});
/// As compileText, through the user's cache.
Result<CompiledModel> compileCached(std::string_view text,
                                    const std::vector<std::string> &options);

} // namespace tilewright
