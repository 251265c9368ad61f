// Tile padding holds garbage. The two consumers that would read it, reductions
// and a matmul along K, mask it here.
#pragma once

#include "compiler/Conversion/TTIRToTTMetal/DispatchBuilder.h"

namespace mlir::tt {

/// The bits of the value that leaves a reduction unchanged.
uint32_t getIdentity(const TileProgram::Node &reduction);

/// In a compute kernel, sets a slot's padding along the reduced dimensions to
/// the identity. `step` is the tile's position along them.
void maskReduction(KernelBuilder &compute, const TileProgram &program,
                   const TileProgram::Node &reduction, unsigned slot, Int step);

/// In a data-movement kernel, zeroes a tile from row or column `first` on.
void zeroPadding(KernelBuilder &kernel, Int address, DataType format,
                 bool columns, int64_t first);

} // namespace mlir::tt
