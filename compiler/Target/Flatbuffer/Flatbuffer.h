#pragma once

#include "schema/Container.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tt {

/// Writes a TTMetal module, whose memory has been verified, as a binary. On
/// failure it writes nothing.
LogicalResult translateToFlatbuffer(ModuleOp module, raw_ostream &os,
                                    tilewright::FileKind kind);

} // namespace mlir::tt
