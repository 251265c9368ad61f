#pragma once

#include "compiler/Conversion/TileToTTMetal/DispatchBuilder.h"

namespace mlir::tt {

/// The handshake by which each core of a team's row or column writes its pages
/// to all. Each tells the others when it has room, and again when it has sent
/// them its pages. The room is at one address everywhere, as the cores use
/// their circular buffers alike.
class Exchange {
public:
  /// Must be made at the start of the kernel.
  Exchange(DispatchBuilder &dispatch, tile::Line along);

  /// Once this core has room: waits until all have.
  void awaitRoom();
  /// Sends this core's pages, and waits until everyone's are here.
  void gather(tile::GatherOp op);

private:
  using Addresser = function_ref<Value(Int)>;

  /// Adds to a semaphore of each core, and waits until all have added to this
  /// one's. Before each signal it calls `send`, with a way to address that L1.
  void meet(Semaphore count, function_ref<void(Int peer, Addresser)> send);

  DispatchBuilder &dispatch;
  KernelBuilder &kernel;
  bool alongRow;
  int64_t cores;
  Semaphore room;
  Semaphore sent;
};

} // namespace mlir::tt
