#pragma once

#include "compiler/Dialect/Tile/TileOps.h"

namespace mlir::tt {

/// Refuses what would give a wrong result in a program that has no cores yet.
/// Verifiers cannot: blocks, once made, may reach past a tensor's end.
LogicalResult refuseMistakes(tile::ProgramOp program, const Target &target);

} // namespace mlir::tt
