#include "runtime/simulator/machine/Memory.h"

#include <algorithm>
#include <cerrno>
#include <sys/mman.h>

namespace tilewright::sim {

Result<Mapping> Mapping::create(uint64_t size) {
  void *bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (bytes == MAP_FAILED) {
    return makeError(ErrorKind::System,
                     "cannot reserve {} MiB of address space for the "
                     "simulated device: {}",
                     size >> 20, std::strerror(errno));
  }
  return Mapping(static_cast<std::byte *>(bytes), size);
}

void Mapping::Unmap::operator()(std::byte *bytes) const { munmap(bytes, size); }

void fillPoison(std::byte *bytes, uint64_t address, uint64_t size) {
  constexpr uint16_t kPoison = 0x7fc1;
  const uint16_t pair = address % 2 ? __builtin_bswap16(kPoison) : kPoison;
  for (uint64_t i = 0; i + 2 <= size; i += 2) {
    std::memcpy(bytes + i, &pair, 2);
  }
  if (size % 2 != 0) {
    bytes[size - 1] = static_cast<std::byte>(pair & 0xff);
  }
}

void Memory::poisonGaps(uint64_t address, uint64_t bytes,
                        std::byte *copy) const {
  const uint64_t end = address + bytes;
  auto runEnd = [&](uint64_t at, bool written) {
    while (at < end && bool(shadow[at / kGranule] & kTwWritten) == written) {
      at = (at / kGranule + 1) * kGranule;
    }
    return std::min(at, end);
  };
  for (uint64_t at = runEnd(address, true); at < end;) {
    const uint64_t gapEnd = runEnd(at, false);
    fillPoison(copy + (at - address), at, gapEnd - at);
    at = runEnd(gapEnd, true);
  }
}

void Memory::blank(uint64_t address, uint64_t bytes) const {
  const uint64_t begin = (address + kGranule - 1) / kGranule * kGranule;
  const uint64_t end = (address + bytes) / kGranule * kGranule;
  if (begin < end) {
    mark(begin, end - begin, 0, kTwWritten);
  }
}

} // namespace tilewright::sim
