// What the passes and the binary's writer agree on about a module.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tt {

/// On the module: the model as imported, and a function for each dispatch.
constexpr StringLiteral kTTIRAttrName = "ttmetal.ttir";
constexpr StringLiteral kDispatchTTIRAttrName = "ttmetal.dispatch_ttir";

/// On an argument, as `array<f64: a, b>`: see Sample in the schema.
constexpr StringLiteral kNormalAttrName = "ttmetal.sample_normal";
constexpr StringLiteral kUniformAttrName = "ttmetal.sample_uniform";

/// The functions that a binary can run.
SmallVector<func::FuncOp> getPrograms(ModuleOp module);

/// Whether an argument keeps its value from one run to the next.
bool isParameter(BlockArgument argument);

/// Keeps the text of `content` in an attribute of `module`, and gets it back.
void recordText(ModuleOp module, StringRef attrName, ModuleOp content);
StringRef getRecordedText(ModuleOp module, StringRef attrName);

/// `name (file:line:column)`, with whichever parts the location has.
std::string describeLocation(Location loc);

/// Puts each core op of a program in a `tt.region`.
LogicalResult formRegions(func::FuncOp program, bool fuse);

} // namespace mlir::tt
