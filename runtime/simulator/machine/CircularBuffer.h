#pragma once

#include "runtime/core/Device.h"

namespace tilewright::sim {

struct Thread;

/// The return address of a kernel's call, which names a line when needed.
using Site = const void *;

constexpr uint32_t kCbCount = 32;

/// One core's state of a CB. The counters are pages since the launch began.
struct CircularBuffer : CircularBufferLaunch {
  uint64_t pushed = 0;
  uint64_t popped = 0;
  /// How far the producer has reserved, and the consumer waited.
  uint64_t reserved = 0;
  uint64_t awaited = 0;
  /// The pages at the two pointers.
  uint32_t back = 0;
  uint32_t front = 0;
  /// Pages that were full from the start, which a producer may still push.
  uint32_t prefilled = 0;
  /// Bytes packed since the last push.
  uint32_t packed = 0;

  /// The last round in which `reserved` grew, and its value before that.
  uint64_t reserveRound = 0;
  uint64_t reservedEarlier = 0;

  Thread *producer = nullptr;
  Thread *consumer = nullptr;
  Site lastPush = nullptr;

  bool configured() const { return pageCount != 0; }
  bool overTensor() const { return start != Start::Empty; }
  uint32_t bytes() const { return pageCount * pageSize; }
  uint32_t writePointer() const { return address + back * pageSize; }
  uint32_t readPointer() const { return address + front * pageSize; }
  bool contains(uint32_t at) const { return at - address < bytes(); }

  bool hasRoom(uint32_t pages) const {
    return pages <= prefilled || pushed + pages <= popped + pageCount;
  }
  /// The hardware's counter knows nothing of prefilled pages.
  uint64_t pushes() const { return pushed - prefilled; }
  bool hasData(uint32_t pages) const { return popped + pages <= pushes(); }

  /// Whether a range may be filled, given that pages are reserved up to
  /// `limit`. Until the first push, nobody can be reading any page.
  bool mayFill(uint32_t at, uint32_t size, uint64_t limit) const {
    return pushed == 0 || overTensor() ||
           (limit > pushed && at >= writePointer() &&
            at + size <= writePointer() + (limit - pushed) * pageSize);
  }
  bool isAwaited(uint32_t at, uint32_t size) const {
    return at >= readPointer() &&
           at + size <= readPointer() + (awaited - popped) * pageSize;
  }
};

} // namespace tilewright::sim
