#include "runtime/devices/simulator/machine/Memory.h"

#include <algorithm>
#include <array>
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
  std::array<uint16_t, 64> pattern;
  pattern.fill(pair);
  for (; size >= sizeof pattern;
       size -= sizeof pattern, bytes += sizeof pattern) {
    std::memcpy(bytes, pattern.data(), sizeof pattern);
  }
  std::memcpy(bytes, pattern.data(), size);
}

void Memory::poisonGaps(uint64_t address, uint64_t bytes,
                        std::byte *copy) const {
  const uint64_t end = address + bytes;
  auto runEnd = [&](uint64_t at, bool written) {
    constexpr uint64_t kEight = 0x0101010101010101 * kTwWritten;
    uint64_t granule = at / kGranule;
    for (uint64_t eight; (granule + 8) * kGranule <= end; granule += 8) {
      std::memcpy(&eight, shadow + granule, 8);
      if ((eight & kEight) != (written ? kEight : 0)) {
        break;
      }
    }
    while (granule * kGranule < end &&
           bool(shadow[granule] & kTwWritten) == written) {
      ++granule;
    }
    return std::clamp(granule * kGranule, at, end);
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
