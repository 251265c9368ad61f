#pragma once

#include "compiler/Analysis/IndexSpace.h"
#include "compiler/Dialect/Tile/TileOps.h"

namespace mlir::tt {

/// Adds to the end of a program's body the loops that compute `space`.
void buildLoopNest(tile::ProgramOp program, const IndexSpace &space);

/// The same for a space with an attention. Its blocks and cores are chosen too,
/// as its sums depend on them.
void buildAttentionNest(tile::ProgramOp program, const IndexSpace &space,
                        const Target &target);

/// Restates an access over [grid rows, grid columns, shard rows, shard columns]
/// of the layout that it is written to, whose tiles are then in page order.
Access overShards(const Access &access, RankedTensorType type);

} // namespace mlir::tt
