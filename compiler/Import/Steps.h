// The steps of the import, in order.

#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tt::import {

/// Makes the functions of nested modules those of `module`.
LogicalResult flattenModules(ModuleOp module);

/// Rewrites a TTIR op in today's spelling, and checks its name and the names of
/// its attributes. May replace it.
LogicalResult upgradeOp(Operation *op);

/// Whether `op` makes an empty tensor, such as a destination.
bool isEmpty(Operation *op);

/// Checks that each `remap` of a verified module stays within its operands at
/// the corners of its result. That finds most mistakes, but proves nothing.
LogicalResult checkRemaps(ModuleOp module);

/// In a verified module, inlines calls and turns in-place updates into values.
LogicalResult flattenPrograms(ModuleOp module);

/// `; did you mean 'x'?` for the nearest candidate, or nothing if all are far.
std::string suggestName(StringRef name, ArrayRef<StringRef> candidates);

/// What to do about an op of another tool's dialect; empty for our own.
std::string explainForeignOp(StringRef name);

} // namespace mlir::tt::import
