// The one layer that knows every spelling of TTIR. No pass after it does.

#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::tt {

/// Brings a module that was parsed without verification into the one form that
/// passes know, and verifies it. Importing twice changes nothing.
LogicalResult importModule(ModuleOp module);

/// Parses, imports and verifies the main buffer, which may be text or bytecode.
/// Reports through the context's diagnostic handlers, and returns null. An op
/// whose location names no line of any file gains that of the text.
OwningOpRef<ModuleOp> loadModule(llvm::SourceMgr &sources,
                                 MLIRContext &context);

/// The line and column of a place in the main buffer.
FileLineColLoc getLineLocation(const llvm::SourceMgr &sources, SMLoc place,
                               MLIRContext *context);

/// What to give MLIR's parser for a file, which must outlive it; or an error if
/// that would misread it or overflow its stack.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
prepareSource(llvm::MemoryBufferRef file);

/// Adds the dialects that exist only to read, or to refuse, other tools' IR.
void registerReaderDialects(DialectRegistry &registry);

} // namespace mlir::tt
