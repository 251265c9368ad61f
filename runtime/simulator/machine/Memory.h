// An L1 or a DRAM bank, and the shadow that records the state of its bytes.
#pragma once

#include "runtime/core/Status.h"
#include "runtime/simulator/include/tilewright/sim/abi.h"

#include <cstddef>
#include <cstring>
#include <memory>

namespace tilewright::sim {

/// Address space that costs nothing until it is touched.
class Mapping {
public:
  static Result<Mapping> create(uint64_t size);
  std::byte *data() const { return bytes.get(); }

private:
  struct Unmap {
    uint64_t size;
    void operator()(std::byte *bytes) const;
  };
  Mapping(std::byte *bytes, uint64_t size) : bytes(bytes, Unmap{size}) {}

  std::unique_ptr<std::byte, Unmap> bytes;
};

/// The bytes that one shadow byte stands for.
constexpr uint32_t kGranule = 1U << kTwShadowShift;

/// The shadow bits that any granule of a range has, and that all have.
struct ShadowState {
  uint8_t any;
  uint8_t all;

  bool written() const { return all & kTwWritten; }
  bool blank() const { return !(any & kTwWritten); }
};

/// Never-written memory is not filled in advance. Whoever reads it makes the
/// poison, which is NaN as a float and large as an integer.
void fillPoison(std::byte *bytes, uint64_t address, uint64_t size);

/// A view of memory. Ranges are in bounds and not empty.
struct Memory {
  std::byte *data = nullptr;
  uint8_t *shadow = nullptr;
  uint64_t size = 0;

  bool holds(uint64_t address, uint64_t bytes) const {
    return address <= size && bytes <= size - address;
  }

  /// Starts fetching a range's shadow, and that of the range after it, which is
  /// the bank's next page.
  void prefetch(uint64_t address, uint64_t bytes) const {
    __builtin_prefetch(data + address);
    __builtin_prefetch(shadow + address / kGranule);
    __builtin_prefetch(shadow + (address + bytes) / kGranule + 64);
    __builtin_prefetch(shadow + (address + 2 * bytes) / kGranule);
  }

  ShadowState state(uint64_t address, uint64_t bytes) const {
    auto [at, end] = granules(address, bytes);
    uint64_t any = 0;
    uint64_t all = ~any;
    if (end - at >= 8) {
#pragma clang loop vectorize(disable) unroll(disable)
      for (; end - at >= 8; at += 8) {
        uint64_t word;
        std::memcpy(&word, at, 8);
        any |= word;
        all &= word;
      }
      for (int shift = 32; shift >= 8; shift /= 2) {
        any |= any >> shift;
        all &= all >> shift;
      }
    }
#pragma clang loop vectorize(disable) unroll(disable)
    for (; at != end; ++at) {
      any |= *at;
      all &= *at;
    }
    return {static_cast<uint8_t>(any), static_cast<uint8_t>(all)};
  }

  void mark(uint64_t address, uint64_t bytes, uint8_t set,
            uint8_t clear = 0) const {
    constexpr uint64_t kEachByte = 0x0101010101010101;
    auto [at, end] = granules(address, bytes);
#pragma clang loop vectorize(disable) unroll(disable)
    for (; end - at >= 8; at += 8) {
      uint64_t word;
      std::memcpy(&word, at, 8);
      word = (word & ~(clear * kEachByte)) | set * kEachByte;
      std::memcpy(at, &word, 8);
    }
#pragma clang loop vectorize(disable) unroll(disable)
    for (; at != end; ++at) {
      *at = (*at & ~clear) | set;
    }
  }

  /// Forgets all that is known of a range.
  void reset(uint64_t address, uint64_t bytes) const {
    auto [at, end] = granules(address, bytes);
    std::memset(at, 0, end - at);
  }

  /// Copies a range out, with poison in its gaps. Returns its state.
  ShadowState load(uint64_t address, uint64_t bytes, std::byte *to) const {
    const ShadowState found = state(address, bytes);
    std::memmove(to, data + address, bytes);
    if (!found.written()) [[unlikely]] {
      poisonGaps(address, bytes, to);
    }
    return found;
  }

  /// Poisons a range's gaps where they are. Returns its state.
  ShadowState settle(uint64_t address, uint64_t bytes) const {
    const ShadowState found = state(address, bytes);
    if (!found.written()) [[unlikely]] {
      poisonGaps(address, bytes, data + address);
    }
    return found;
  }

  /// Marks a range as written, and returns it for the caller to fill.
  std::byte *claim(uint64_t address, uint64_t bytes, uint8_t set = 0) const {
    if ((address | bytes) % kGranule != 0) [[unlikely]] {
      settle(address / kGranule * kGranule, kGranule);
      settle((address + bytes - 1) / kGranule * kGranule, kGranule);
    }
    mark(address, bytes, kTwWritten | set);
    return data + address;
  }

  /// Marks the whole granules of a range as never written.
  void blank(uint64_t address, uint64_t bytes) const;

private:
  std::pair<uint8_t *, uint8_t *> granules(uint64_t address,
                                           uint64_t bytes) const {
    return {shadow + address / kGranule,
            shadow + (address + bytes + kGranule - 1) / kGranule};
  }
  void poisonGaps(uint64_t address, uint64_t bytes, std::byte *copy) const;
};

} // namespace tilewright::sim
