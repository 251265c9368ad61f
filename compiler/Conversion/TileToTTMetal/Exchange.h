#pragma once

#include "compiler/Conversion/TileToTTMetal/DispatchBuilder.h"

namespace mlir::tt {

/// The handshake by which each core of a team's row or column reads the pages
/// of all. Each tells the others when its own are ready, and again when it has
/// read theirs. The pages are at one address everywhere, as the cores use their
/// circular buffers alike.
class Exchange {
public:
  /// Must be made at the start of the kernel.
  Exchange(DispatchBuilder &dispatch, tile::Line along);

  /// Starts the reads, once all are ready.
  void gather(tile::GatherOp op);
  /// After the reads have landed: waits until all the others' have.
  void awaitPeers() { meet(done); }

private:
  /// Calls `body` with each core's number, and a way to address its L1.
  void forEachPeer(function_ref<void(Int, function_ref<Value(Int)>)> body);
  void meet(Semaphore count);

  DispatchBuilder &dispatch;
  KernelBuilder &kernel;
  bool alongRow;
  int64_t cores;
  Semaphore ready;
  Semaphore done;
};

} // namespace mlir::tt
