#include "compiler/Conversion/TileToTTMetal/Multicast.h"

namespace mlir::tt {

using namespace ttkernel;

Multicast::Multicast(DispatchBuilder &dispatch, tile::Thread thread,
                     tile::Line along)
    : dispatch(dispatch), kernel(dispatch.getKernel(thread)),
      isOnNoc1(thread == tile::Thread::Writer),
      alongRow(along == tile::Line::Rows), cores(dispatch.team[alongRow]) {
  isFirst = kernel.compare(arith::CmpIPredicate::eq,
                           dispatch.getPlaceInTeam(kernel, alongRow), 0);
  kernel.setName(isFirst, "is_sender");
  ready = dispatch.addSemaphore(kernel, "ready");
  landed = dispatch.addSemaphore(kernel, "landed");
  // The sender's own flag is the word that it multicasts.
  kernel.when(isFirst, [&] { kernel.call<NocSemaphoreSetOp>(landed.word, 1); });
}

Int Multicast::getCoordinate(const Twine &name, bool isX, int64_t position) {
  SystemDescAttr chip = dispatch.target.chip;
  return kernel.argument(
      (alongRow ? "row_" : "column_") + name + (isX ? "_x" : "_y"),
      dispatch.perCore([&](int64_t row, int64_t col) {
        int64_t &along = alongRow ? col : row;
        along += position - along % cores;
        return isX ? chip.getNocX()[col] : chip.getNocY()[row];
      }));
}

void Multicast::send(tile::PagesType pages) {
  Int address = kernel.callInt<GetWritePtrOp>(pages.getBuffer()).named("block");
  int64_t receivers = cores - 1;
  // NoC 1 runs the other way, so its rectangles start at the far corner.
  int64_t start = isOnNoc1 ? receivers : 1;
  int64_t end = isOnNoc1 ? 1 : receivers;
  std::array corners = {
      getCoordinate("start", true, start), getCoordinate("start", false, start),
      getCoordinate("end", true, end), getCoordinate("end", false, end)};
  auto inReceivers = [&](Int local) {
    return kernel.callNoc<GetNocMulticastAddrOp>(corners[0], corners[1],
                                                 corners[2], corners[3], local);
  };
  kernel.call<NocSemaphoreWaitOp>(ready.word, receivers);
  kernel.call<NocSemaphoreSetOp>(ready.word, 0);
  kernel.call<NocAsyncWriteMulticastOp>(
      address, inReceivers(address),
      pages.getCount() * pages.getBuffer().getPageSize(), receivers);
  kernel.call<NocAsyncWriteBarrierOp>();
  kernel.call<NocSemaphoreSetMulticastOp>(
      landed.address, inReceivers(landed.address), receivers);
}

void Multicast::receive() {
  Int x = getCoordinate("sender", true, 0);
  Int y = getCoordinate("sender", false, 0);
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
