#pragma once

#include "compiler/Dialect/TT/Target.h"
#include "compiler/Dialect/TTKernel/TTKernelAttrs.h"

namespace mlir::tt {

/// The circular buffers of one dispatch, which grow from the bottom of L1.
class BufferSpace {
public:
  explicit BufferSpace(const Target &target)
      : target(target), end(target.chip.getL1UnreservedBase()) {}

  /// A new buffer of tiles, at the first free port from `from` on.
  ttkernel::CBType add(ttkernel::CBPort from, DataType format, int64_t tiles);
  /// Takes note of one that was added elsewhere.
  void include(ttkernel::CBType buffer);

  ArrayRef<ttkernel::CBType> getBuffers() const {
    return buffers.getArrayRef();
  }

private:
  const Target &target;
  int64_t end;
  SetVector<ttkernel::CBType> buffers;
};

} // namespace mlir::tt
