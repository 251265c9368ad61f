#include "compiler/Conversion/TTIRToTTMetal/OperandFeed.h"

namespace mlir::tt {

using namespace ttkernel;

OperandFeed::OperandFeed(DispatchBuilder &dispatch, KernelBuilder &kernel,
                         const CircularBuffer &buffer, int64_t blockTiles,
                         bool alongRow, int64_t cores)
    : dispatch(dispatch), kernel(kernel), buffer(buffer),
      blockTiles(blockTiles), alongRow(alongRow), cores(cores) {
  if (cores == 1) {
    return;
  }
  Int position = kernel.argument(
      "place_in_line", dispatch.perCore([&](int64_t row, int64_t col) {
        return (alongRow ? col : row) % cores;
      }));
  isSender = kernel.compare(arith::CmpIPredicate::eq, position, 0);
  kernel.setName(isSender, "is_sender");
  readyAddress = kernel.callInt<GetSemaphoreOp>(dispatch.addSemaphore())
                     .named("ready_address");
  landedAddress = kernel.callInt<GetSemaphoreOp>(dispatch.addSemaphore())
                      .named("landed_address");
  ready = kernel.pointer(readyAddress, 32, "ready");
  landed = kernel.pointer(landedAddress, 32, "landed");
  // The sender's own flag is the word that it multicasts.
  kernel.when(isSender, [&] { kernel.call<NocSemaphoreSetOp>(landed, 1); });
}

Int OperandFeed::getCoordinate(const Twine &name, bool isX, int64_t position) {
  SystemDescAttr chip = dispatch.target.chip;
  return kernel.argument(name + (isX ? "_x" : "_y"),
                         dispatch.perCore([&](int64_t row, int64_t col) {
                           int64_t &along = alongRow ? col : row;
                           along += position - along % cores;
                           return isX ? chip.getNocX()[col]
                                      : chip.getNocY()[row];
                         }));
}

void OperandFeed::send(Int address) {
  int64_t receivers = cores - 1;
  // NoC 1 runs the other way, so its rectangles start at the far corner.
  int64_t start = alongRow ? receivers : 1;
  int64_t end = alongRow ? 1 : receivers;
  std::array corners = {
      getCoordinate("start", true, start), getCoordinate("start", false, start),
      getCoordinate("end", true, end), getCoordinate("end", false, end)};
  auto inReceivers = [&](Int local) {
    return kernel.callNoc<GetNocMulticastAddrOp>(corners[0], corners[1],
                                                 corners[2], corners[3], local);
  };
  kernel.call<NocSemaphoreWaitOp>(ready, receivers);
  kernel.call<NocSemaphoreSetOp>(ready, 0);
  kernel.call<NocAsyncWriteMulticastOp>(address, inReceivers(address),
                                        blockTiles * buffer.getPageBytes(),
                                        receivers);
  kernel.call<NocAsyncWriteBarrierOp>();
  kernel.call<NocSemaphoreSetMulticastOp>(
      landedAddress, inReceivers(landedAddress), receivers);
}

void OperandFeed::receive() {
  Int x = getCoordinate("sender", true, 0);
  Int y = getCoordinate("sender", false, 0);
  kernel.call<NocSemaphoreSetOp>(landed, 0);
  kernel.call<NocSemaphoreIncOp>(
      kernel.callNoc<GetNocAddrXYOp>(x, y, readyAddress), 1);
  kernel.call<NocSemaphoreWaitOp>(landed, 1);
}

void OperandFeed::emit(function_ref<void(Int)> read) {
  kernel.call<CBReserveBackOp>(buffer, blockTiles);
  auto produce = [&] {
    Int address = kernel.callInt<GetWritePtrOp>(buffer).named("block");
    read(address);
    if (cores > 1) {
      send(address);
    }
  };
  if (cores == 1) {
    produce();
  } else {
    kernel.when(isSender, produce, [&] { receive(); });
  }
  kernel.call<CBPushBackOp>(buffer, blockTiles);
}

void OperandFeed::finish() {
  if (cores > 1) {
    kernel.call<NocAsyncAtomicBarrierOp>();
  }
  // The kernel that feeds the lhs also writes the result.
  if (cores > 1 || alongRow) {
    kernel.call<NocAsyncWriteBarrierOp>();
  }
}

} // namespace mlir::tt
