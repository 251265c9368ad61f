#include "compiler/Conversion/TileToTTMetal/Multicast.h"

namespace mlir::tt {

using namespace ttkernel;

Multicast::Multicast(DispatchBuilder &dispatch, tile::Thread thread,
                     tile::Line along)
    : dispatch(dispatch), kernel(dispatch.getKernel(thread)), thread(thread),
      along(along), cores(dispatch.team[along == tile::Line::Rows]) {
  isFirst = kernel.compare(
      arith::CmpIPredicate::eq,
      dispatch.getPlaceInTeam(kernel, along == tile::Line::Rows), 0);
  kernel.setName(isFirst, "is_sender");
  ready = dispatch.addSemaphore(kernel, "ready");
  landed = dispatch.addSemaphore(kernel, "landed");
  // The sender's own flag is the word that it multicasts.
  kernel.when(isFirst, [&] { kernel.call<NocSemaphoreSetOp>(landed.word, 1); });
}

void Multicast::send(tile::PagesType pages) {
  Int address = kernel.callInt<GetWritePtrOp>(pages.getBuffer()).named("block");
  int64_t bytes = pages.getCount() * pages.getBuffer().getPageSize();
  int64_t receivers = cores - 1;
  auto inReceivers = dispatch.addressLine(thread, along, 1);
  kernel.call<NocSemaphoreWaitOp>(ready.word, receivers);
  kernel.call<NocSemaphoreSetOp>(ready.word, 0);
  kernel.call<NocAsyncWriteMulticastOp>(address, inReceivers(address), bytes,
                                        receivers);
  // Multicasts keep their order, so the next block can be read meanwhile, if
  // that has room of its own. The answers to it show that this one has left.
  kernel.call<NocSemaphoreSetMulticastOp>(
      landed.address, inReceivers(landed.address), receivers);
  if (pages.getBuffer().getSizeBytes() < 2 * bytes) {
    kernel.call<NocAsyncWritesFlushedOp>();
  }
}

void Multicast::receive() {
  Int x = dispatch.getCoordinate(thread, along, "sender", true, {});
  Int y = dispatch.getCoordinate(thread, along, "sender", false, {});
  kernel.call<NocSemaphoreSetOp>(landed.word, 0);
  kernel.call<NocSemaphoreIncOp>(
      kernel.callNoc<GetNocAddrXYOp>(x, y, ready.address), 1);
  kernel.call<NocSemaphoreWaitOp>(landed.word, 1);
}

void Multicast::emit(tile::PagesType pages) {
  if (cores > 1) {
    kernel.when(isFirst, [&] { send(pages); }, [&] { receive(); });
  }
}

} // namespace mlir::tt
