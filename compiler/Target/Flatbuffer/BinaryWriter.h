#pragma once

#include "compiler/Dialect/TTMetal/TTMetalOps.h"
#include "schema/Container.h"
#include "schema/program_generated.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <deque>

namespace mlir::tt {

namespace fb = tilewright::fb;

fb::ElementType toSchema(Type type);

/// The tables that all programs of a binary share. Equal entries are stored
/// once.
class SharedTables {
public:
  SharedTables(ModuleOp module, fb::BinaryT &binary)
      : symbols(module), binary(binary) {}

  /// Translates every kernel of the module.
  LogicalResult addKernels(ModuleOp module);
  uint32_t getKernelSource(Region &kernel) const {
    return kernelSources.lookup(&kernel);
  }

  /// Compiles the module's hoisted functions, if it has any.
  LogicalResult addCpuLibrary(ModuleOp module);
  bool hasCpuLibrary() const { return !binary.cpu_libraries.empty(); }

  int32_t addConstant(DenseElementsAttr value);
  /// Stores the constants that the module's recorded texts leave out.
  void addResources(ModuleOp module);
  fb::Blob addBlob(StringRef bytes);

  /// Fails if the module has no such global, of that type.
  FailureOr<uint32_t> addGlobal(FlatSymbolRefAttr name, Type type);

  SymbolTable symbols;
  std::string payload;

private:
  fb::BinaryT &binary;
  DenseMap<Region *, uint32_t> kernelSources;
  /// By their bytes, so that another shape or signedness needs no copy.
  DenseMap<StringRef, int32_t> constants;
  /// MLIR keeps a bit for each `i1`, and the binary a byte.
  std::deque<std::string> booleans;
};

/// Turns one TTMetal function into commands. `names` has its SSA names.
FailureOr<std::unique_ptr<fb::ProgramT>> writeProgram(func::FuncOp function,
                                                      const Target &target,
                                                      SharedTables &tables,
                                                      AsmState &names);

} // namespace mlir::tt
