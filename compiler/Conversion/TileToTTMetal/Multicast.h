#pragma once

#include "compiler/Conversion/TileToTTMetal/DispatchBuilder.h"

namespace mlir::tt {

/// The handshake by which the first core of a team's row or column passes
/// blocks to the others: it waits until they all have room, and then says when
/// a block has landed.
class Multicast {
public:
  /// Must be made at the start of the kernel.
  Multicast(DispatchBuilder &dispatch, tile::Thread thread, tile::Line along);

  Value isSender() const { return isFirst; }
  /// Shares the pages that every core of the line has reserved.
  void emit(tile::PagesType pages);

private:
  void send(tile::PagesType pages);
  void receive();

  DispatchBuilder &dispatch;
  KernelBuilder &kernel;
  tile::Thread thread;
  tile::Line along;
  int64_t cores;
  Value isFirst;
  /// The receivers that have room, and whether the block landed.
  Semaphore ready;
  Semaphore landed;
};

} // namespace mlir::tt
