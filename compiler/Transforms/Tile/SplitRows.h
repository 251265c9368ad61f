#pragma once

#include "compiler/Dialect/Tile/TileBuilder.h"

namespace mlir::tt::tile {

/// Where there are too few rows to go round, gives each to a team. Its cores
/// share the steps of every loop along the row, and combine what each of those
/// reduced. Gives whether it did.
bool splitRows(ProgramOp program, const Target &target);

} // namespace mlir::tt::tile
