#pragma once

#include "compiler/Dialect/TTMetal/TTMetalOps.h"

#include <map>

namespace mlir::tt {

/// One translation unit of Metalium C++.
struct KernelText {
  std::string text;
  /// See KernelSource in the schema.
  size_t bodyOffset = 0;
  /// These are set for a hand-written file.
  std::string path = {};
  SmallVector<int32_t> compileArgs = {};
  SmallVector<std::pair<std::string, std::string>> defines = {};
  /// The text of each header beside it that it includes, by relative path.
  std::map<std::string, std::string> headers = {};
};

/// The C++ of each kernel region, in order. A region is a dispatch's or a
/// function's, and ends in `ttkernel.return`.
FailureOr<std::vector<KernelText>> translateKernels(ArrayRef<Region *> kernels);

/// `--ttkernel-to-cpp`: prints every kernel of a module.
LogicalResult translateToCpp(ModuleOp module, raw_ostream &os);

} // namespace mlir::tt
