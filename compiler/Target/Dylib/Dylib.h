#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tt {

/// A shared library, and what a machine needs in order to load it.
struct CpuLibrary {
  std::string bytes;
  std::string triple;
  std::string features;
  uint32_t abiVersion = 1;
};

/// Compiles a module in the LLVM dialect, as `--linalg-to-llvm-pipeline` leaves
/// it.
FailureOr<CpuLibrary> translateToDylib(ModuleOp cpuModule);

/// `--llvm-to-dylib`.
LogicalResult writeDylib(ModuleOp module, raw_ostream &os);

} // namespace mlir::tt
