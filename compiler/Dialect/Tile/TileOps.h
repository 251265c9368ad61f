#pragma once

#include "compiler/Dialect/Core/Access.h"
#include "compiler/Dialect/TT/DeviceLayout.h"
#include "compiler/Dialect/TTKernel/TTKernelAttrs.h"

#include "mlir/Interfaces/InferTypeOpInterface.h"

namespace mlir::tt::tile {

LogicalResult verifyIndex(Operation *op);
LogicalResult verifyLoop(Operation *op);

} // namespace mlir::tt::tile

#include "compiler/Dialect/Tile/TileDialect.h.inc"
#include "compiler/Dialect/Tile/TileEnums.h.inc"
#include "compiler/Dialect/Tile/TileInterfaces.h.inc"
#define GET_ATTRDEF_CLASSES
#include "compiler/Dialect/Tile/TileAttrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "compiler/Dialect/Tile/TileTypes.h.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/Tile/TileOps.h.inc"

namespace mlir::tt::tile {

inline bool isDst(Value value) { return isa<DstType>(value.getType()); }
inline DstType getDstType(Value value) {
  return cast<DstType>(value.getType());
}
inline PagesType getPagesType(Value value) {
  return cast<PagesType>(value.getType());
}

/// The values that the variables of an op's index take.
IndexDomain getDomain(Indexed op);

/// The tiles that the index of a store or a scatter counts.
SmallVector<int64_t> getStoredGrid(Operation *op);

/// The first slot of a value in DST, if it has been given one.
std::optional<int64_t> getSlot(Value value);

/// Whether all of a program's values in DST have been.
bool hasSlots(ProgramOp program);

/// Whether all of its pages have a circular buffer.
bool hasBuffers(ProgramOp program);

inline bool isSynchronized(ProgramOp program) {
  return !program.getOps<SyncOp>().empty();
}

/// Whether a load or a pack is what each step of a collect gives.
inline bool isPiece(Operation *op) {
  auto block = dyn_cast<CollectOp>(op->getParentOp());
  return block && block.getPiece() == op;
}

/// Whether the packer adds to what the pages held.
inline bool isAdded(PackOp pack) {
  return isPiece(pack) && cast<CollectOp>(pack->getParentOp()).getOnto();
}

/// The thread that runs an op. Nothing for a loop whose result no thread makes.
std::optional<Thread> getThread(Operation *op);

/// Loads with one key differ only in their index.
using ReadKey = std::tuple<Value, Thread, unsigned>;
inline ReadKey getReadKey(LoadOp load) {
  return {load.getSource(), load.getThread(),
          2 * load.getFirstRow() + load.getFirstColumn()};
}

inline ReadKey getReadKey(ScatterOp scatter) {
  return {scatter.getView(), Thread::Writer, 4};
}

/// Calls `action` on each program of a module, until it fails.
LogicalResult forEachTileProgram(
    ModuleOp module,
    function_ref<LogicalResult(ProgramOp, const Target &)> action);

} // namespace mlir::tt::tile
