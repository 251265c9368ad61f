#include "compiler/Conversion/TileToTTMetal/Exchange.h"

#include "compiler/Conversion/TileToTTMetal/TileReader.h"

namespace mlir::tt {

using namespace ttkernel;

Exchange::Exchange(DispatchBuilder &dispatch, tile::Line along)
    : dispatch(dispatch), kernel(dispatch.getKernel(tile::Thread::Writer)),
      alongRow(along == tile::Line::Rows), cores(dispatch.team[alongRow]) {
  room = dispatch.addSemaphore(kernel, "room");
  sent = dispatch.addSemaphore(kernel, "sent");
}

void Exchange::meet(Semaphore count, function_ref<void(Int, Addresser)> send) {
  Int own = dispatch.getPlaceInTeam(kernel, alongRow);
  Int row = kernel.argument(
      "core_row", dispatch.perCore([](int64_t y, int64_t) { return y; }));
  Int col = kernel.argument(
      "core_column", dispatch.perCore([](int64_t, int64_t x) { return x; }));
  // Each ends with itself, so that they do not all turn to one core at once.
  kernel.loop("turn", cores, [&](Int turn) {
    Int peer = ((own + turn + 1) % cores).named("peer");
    Int shift = peer - own;
    auto inPeer = dispatch.addressCore(kernel, alongRow ? row : row + shift,
                                       alongRow ? col + shift : col);
    send(peer, inPeer);
    kernel.call<NocSemaphoreIncOp>(inPeer(count.address), 1);
  });
  kernel.call<NocSemaphoreWaitOp>(count.word, cores);
  // No core adds to it again until this one has added to the other semaphore.
  kernel.call<NocSemaphoreSetOp>(count.word, 0);
}

void Exchange::awaitRoom() {
  meet(room, [](Int, Addresser) {});
}

void Exchange::gather(tile::GatherOp op) {
  CBType buffer = op.getType().getBuffer();
  int64_t tiles = op.getPages().getType().getCount();
  int64_t pageBytes = buffer.getPageSize();
  Int from = kernel.callInt<GetReadPtrOp>(op.getPages().getType().getBuffer())
                 .named("from");
  Int to = (kernel.callInt<GetWritePtrOp>(buffer) +
            dispatch.getPlaceInTeam(kernel, alongRow) * (tiles * pageBytes))
               .named("to");
  auto rows = static_cast<int64_t>(op.getRows());
  // A multicast must first reserve its path, which pays only for a long one.
  constexpr int64_t kLeastMulticastBytes = 4096;
  if (!op.getForFirst() && !movesByRows(buffer.getFormat(), rows) &&
      cores > 2 && tiles * pageBytes >= kLeastMulticastBytes) {
    kernel.call<NocAsyncWriteMulticastLoopbackSrcOp>(
        from, dispatch.addressLine(tile::Thread::Writer, op.getAlong(), 0)(to),
        tiles * pageBytes, cores);
    kernel.call<NocAsyncWriteBarrierOp>();
    return meet(sent, [](Int, Addresser) {});
  }
  // A signal does not overtake the writes to the same core.
  meet(sent, [&](Int peer, Addresser inPeer) {
    Value isWanted = op.getForFirst()
                         ? kernel.compare(arith::CmpIPredicate::eq, peer, 0)
                         : Value();
    kernel.when(isWanted, [&] {
      kernel.loop("tile", tiles, [&](Int tile) {
        forEachPart(kernel, buffer.getFormat(), rows, kTileSide,
                    [&](Int part, int64_t bytes) {
                      Int offset = tile * pageBytes + part;
                      kernel.call<NocAsyncWriteOp>(from + offset,
                                                   inPeer(to + offset), bytes);
                    });
      });
    });
  });
  kernel.call<NocAsyncWriteBarrierOp>();
}

} // namespace mlir::tt
