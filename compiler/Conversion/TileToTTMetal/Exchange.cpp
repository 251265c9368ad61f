#include "compiler/Conversion/TileToTTMetal/Exchange.h"

namespace mlir::tt {

using namespace ttkernel;

Exchange::Exchange(DispatchBuilder &dispatch, tile::Line along)
    : dispatch(dispatch), kernel(dispatch.getKernel(tile::Thread::Writer)),
      alongRow(along == tile::Line::Rows), cores(dispatch.team[alongRow]) {
  ready = dispatch.addSemaphore(kernel, "packed");
  done = dispatch.addSemaphore(kernel, "gathered");
}

void Exchange::forEachPeer(
    function_ref<void(Int, function_ref<Value(Int)>)> body) {
  Int own = dispatch.getPlaceInTeam(kernel, alongRow);
  Int row = kernel.argument(
      "core_row", dispatch.perCore([](int64_t y, int64_t) { return y; }));
  Int col = kernel.argument(
      "core_column", dispatch.perCore([](int64_t, int64_t x) { return x; }));
  // Each starts with itself, so that they do not all ask one core at once.
  kernel.loop("turn", cores, [&](Int turn) {
    Int peer = ((own + turn) % cores).named("peer");
    Int shift = peer - own;
    body(peer, [&](Int address) {
      return dispatch.getCoreAddress(kernel, alongRow ? row : row + shift,
                                     alongRow ? col + shift : col, address);
    });
  });
}

void Exchange::meet(Semaphore count) {
  forEachPeer([&](Int, function_ref<Value(Int)> inPeer) {
    kernel.call<NocSemaphoreIncOp>(inPeer(count.address), 1);
  });
  kernel.call<NocSemaphoreWaitOp>(count.word, cores);
  // No core adds to it again until this one has added to the other semaphore.
  kernel.call<NocSemaphoreSetOp>(count.word, 0);
}

void Exchange::gather(tile::GatherOp op) {
  CBType buffer = op.getType().getBuffer();
  int64_t tiles = op.getPages().getType().getCount();
  int64_t pageBytes = buffer.getPageSize();
  Int from = kernel.callInt<GetReadPtrOp>(op.getPages().getType().getBuffer())
                 .named("from");
  Int to = kernel.callInt<GetWritePtrOp>(buffer).named("to");
  // The first rows end within a tile's second face.
  auto rows = static_cast<int64_t>(op.getRows());
  int64_t bytes = rows > kFaceSide ? pageBytes
                                   : (kFaceSide + rows) * kFaceSide *
                                         getElementBytes(buffer.getFormat());
  meet(ready);
  forEachPeer([&](Int peer, function_ref<Value(Int)> inPeer) {
    kernel.loop("tile", tiles, [&](Int tile) {
      kernel.call<NocAsyncReadOp>(inPeer(from + tile * pageBytes),
                                  to + (peer * tiles + tile) * pageBytes,
                                  bytes);
    });
  });
}

} // namespace mlir::tt
