#pragma once

#include "schema/Container.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tt {

/// `--ttmetal-to-flatbuffer`: writes a TTMetal module as a binary. On failure
/// it writes nothing.
LogicalResult
translateToFlatbuffer(ModuleOp module, raw_ostream &os,
                      tilewright::FileKind kind = tilewright::FileKind::Metal);

} // namespace mlir::tt
