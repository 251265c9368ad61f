#pragma once

#include "compiler/Analysis/Team.h"
#include "compiler/Dialect/Tile/TileBuilder.h"

namespace mlir::tt::tile {

/// Where there are too few rows to go round, gives each to a team. Its cores
/// share the steps of every loop along the row, and combine what each of those
/// reduced. Gives whether it did.
bool splitRows(ProgramOp program, const Target &target);

using OpRange = llvm::iterator_range<Block::iterator>;

/// The steps of the loops among `ops`, if all have as many and can be shared.
std::optional<int64_t> countSharedSteps(OpRange ops, TileBuilder &b);
/// Copies such ops for one `member` of a team. Only a team of one row can share
/// a collect, all of which each core then has.
void shareSteps(OpRange ops, TileBuilder &b, Team team, AffineExpr member,
                IRMapping &values);

} // namespace mlir::tt::tile
