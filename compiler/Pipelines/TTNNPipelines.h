#pragma once

#include "compiler/Pipelines/Pipelines.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tt {

/// Imported TTIR to TTNN.
void buildTTNNPipeline(OpPassManager &manager, const PipelineOptions &options);

/// `--ttnn-to-flatbuffer`. Lowers `module` in place, to generate its kernels.
LogicalResult translateTTNNToFlatbuffer(ModuleOp module, raw_ostream &os);

void registerTTNNPipelines();

} // namespace mlir::tt
