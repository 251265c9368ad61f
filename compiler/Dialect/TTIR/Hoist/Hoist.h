#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tt {

/// On a hoisted function: the ranks of its arguments, then of its results. Its
/// last arguments, one for each result, are destinations.
inline constexpr StringLiteral kArgRanksAttr = "arg_ranks";

/// `--ttir-cpu-hoist-transform`, which moves the ops that are tagged
/// `ttir.should_hoist`, or have an op name or a location name in `hoistOps`,
/// into functions of `@cpu_module`. It may run at any point, and again.
std::unique_ptr<Pass>
createCpuHoistTransformPass(ArrayRef<std::string> hoistOps = {});

/// The module of hoisted functions within `module`, or null.
ModuleOp findCpuModule(ModuleOp module);

/// What the steps of the CPU path work on: the module of hoisted functions, or
/// without one `module` itself.
inline ModuleOp getCpuCode(ModuleOp module) {
  ModuleOp nested = findCpuModule(module);
  return nested ? nested : module;
}

} // namespace mlir::tt
