#include "compiler/Dialect/TTKernel/BufferSpace.h"

#include "compiler/Dialect/TT/DeviceLayout.h"

namespace mlir::tt {

using namespace ttkernel;

CBType BufferSpace::add(CBPort from, DataType format, int64_t tiles) {
  auto index = static_cast<unsigned>(from);
  for (unsigned tried = 0;
       tried < kMaxCircularBuffers &&
       llvm::any_of(
           buffers, [&](CBType cb) { return cb.getIndex() == index; });
       ++tried) {
    index = (index + 1) % kMaxCircularBuffers;
  }
  MLIRContext *context = target.chip.getContext();
  // Pages are read from DRAM, so they take its alignment.
  auto buffer = CBType::get(
      context, static_cast<CBPort>(index),
      llvm::alignTo(end, target.getAlignment(MemorySpace::DRAM)),
      MemRefType::get({tiles}, TileType::get(context, format), AffineMap(),
                      MemorySpaceAttr::get(context, MemorySpace::L1)),
      getTileBytes(format), /*numBuffers=*/1);
  include(buffer);
  return buffer;
}

void BufferSpace::include(CBType buffer) {
  buffers.insert(buffer);
  end = std::max(end, buffer.getAddress() + buffer.getSizeBytes());
}

} // namespace mlir::tt
