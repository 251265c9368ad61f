#include "runtime/support/SharedBytes.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

namespace tilewright {

Result<std::shared_ptr<std::byte>> allocateBytes(size_t size) {
  // Page faults would cost more than filling a large tensor does.
  constexpr size_t kHugePage = 2 << 20;
  bool large = size >= 2 * kHugePage;
  void *data = nullptr;
  if (posix_memalign(&data, large ? kHugePage : kHostAlignment,
                     std::max<size_t>(size, 1)) != 0) {
    return makeError(ErrorKind::System, "the host has no memory for {} bytes",
                     size);
  }
  if (large) {
    madvise(data, size, MADV_HUGEPAGE);
  }
  return std::shared_ptr<std::byte>(static_cast<std::byte *>(data), std::free);
}

Result<SharedBytes> copyBytes(Bytes bytes) {
  TW_TRY_VALUE(data, allocateBytes(bytes.size()));
  std::ranges::copy(bytes, data.get());
  return SharedBytes{{data.get(), bytes.size()}, data};
}

} // namespace tilewright
