// An L1 or a DRAM bank, and the shadow that records the state of its bytes.
#pragma once

#include "runtime/devices/simulator/include/tilewright/sim/abi.h"
#include "runtime/support/Status.h"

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

  /// After a page-sized range, starts fetching the next, which is most likely
  /// the bank's next page.
  void prefetchAfter(uint64_t address, uint64_t bytes) const {
    if (bytes >= 1024 && bytes <= 4096 && holds(address, 2 * bytes)) {
      const uint64_t next = address + bytes;
      for (uint64_t at = 0; at <= bytes / kGranule; at += 64) {
        __builtin_prefetch(shadow + next / kGranule + at, 0, 2);
      }
      for (uint64_t at = 0; at < bytes; at += 64) {
        __builtin_prefetch(data + next + at, 0, 2);
      }
    }
  }

  [[gnu::always_inline]] ShadowState state(uint64_t address,
                                           uint64_t bytes) const {
    auto [at, end] = granules(address, bytes);
    ShadowState found = {0, 0xff};
    if (end - at >= kBlock) {
      Block any = {};
      Block all = ~any;
      for (; end - at >= kBlock; at += kBlock) {
        any |= *reinterpret_cast<const Block *>(at);
        all &= *reinterpret_cast<const Block *>(at);
      }
      found = {__builtin_reduce_or(any), __builtin_reduce_and(all)};
    }
#pragma clang loop vectorize(disable)
    for (; at != end; ++at) {
      found.any |= *at;
      found.all &= *at;
    }
    return found;
  }

  [[gnu::always_inline]] void mark(uint64_t address, uint64_t bytes,
                                   uint8_t set, uint8_t clear = 0) const {
    auto [at, end] = granules(address, bytes);
    const uint8_t keep = ~clear;
    for (; end - at >= kBlock; at += kBlock) {
      auto *block = reinterpret_cast<Block *>(at);
      *block = (*block & keep) | set;
    }
#pragma clang loop vectorize(disable)
    for (; at != end; ++at) {
      *at = (*at & keep) | set;
    }
  }

  /// Forgets all that is known of a range.
  void reset(uint64_t address, uint64_t bytes) const {
    auto [at, end] = granules(address, bytes);
    std::memset(at, 0, end - at);
  }

  /// Copies a range out, with poison in its gaps. Returns its state.
  [[gnu::always_inline]] ShadowState load(uint64_t address, uint64_t bytes,
                                          std::byte *to) const {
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
  [[gnu::always_inline]] std::byte *claim(uint64_t address, uint64_t bytes,
                                          uint8_t set = 0) const {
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
  static constexpr int kBlock = 32;
  using Block [[gnu::vector_size(kBlock), gnu::aligned(1), gnu::may_alias]] =
      uint8_t;

  std::pair<uint8_t *, uint8_t *> granules(uint64_t address,
                                           uint64_t bytes) const {
    uint8_t *first = shadow + address / kGranule;
    return {first,
            first + (address % kGranule + bytes + kGranule - 1) / kGranule};
  }
  void poisonGaps(uint64_t address, uint64_t bytes, std::byte *copy) const;
};

} // namespace tilewright::sim
