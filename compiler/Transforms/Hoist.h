#pragma once

#include "compiler/Transforms/Outlining.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tt {

/// Moves groups of TTIR ops into functions of `@cpu_module`.
class Hoister {
public:
  explicit Hoister(ModuleOp module);

  /// Replaces the group by a call.
  void hoist(const Group &group);

private:
  func::FuncOp declare(OwningOpRef<func::FuncOp> function, StringRef stem);

  ModuleOp module;
  ModuleOp cpuModule;
  SymbolTable symbols;
  FunctionSet functions;
  /// How many functions have had each stem for a name.
  llvm::StringMap<unsigned> stemCounts;
};

} // namespace mlir::tt
