// A load by itself costs a round trip of the NoC, and calls on both sides of
// its circular buffer. Loads that are collected share those.
#pragma once

#include "compiler/Dialect/Tile/TileBuilder.h"

namespace mlir::tt::tile {

/// Whether a load's users could as well take its tile from a block.
inline bool isOnlyUnpacked(LoadOp load) {
  return llvm::all_of(load->getUsers(), llvm::IsaPred<UnpackOp>);
}

/// What `load` gives at each step of `counts`, to which `moveTo` binds its
/// variables.
Value collectLoads(TileBuilder &b, LoadOp load, ArrayRef<int64_t> counts,
                   function_ref<void(const Exprs &)> moveTo);

/// The broadcast of a load's first row, if that is all that is done with it.
BroadcastOp findRowBroadcast(LoadOp load);
/// The same broadcast of each of `pages`.
Value broadcastRows(TileBuilder &b, Value pages);

/// The L1 that a program with no blocks in it can spare for some.
int64_t estimateSpareBytes(ProgramOp program, const Target &target);

/// Within `spare` bytes, loads a row before the loops along it, if it is short
/// or several of them read it. A broadcast that is the same for all rows, as a
/// norm's weights are, is made once.
void readRowsAhead(ProgramOp program, const Target &target, int64_t spare);

} // namespace mlir::tt::tile
