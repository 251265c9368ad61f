#pragma once

#include "runtime/devices/simulator/machine/Memory.h"

namespace tilewright::sim {

/// A stack that any host thread can resume. It may be abandoned while it is
/// suspended, so nothing on it may own a resource at that point.
class Fiber {
public:
  static constexpr uint64_t kGuardSize = 64 << 10;
  static constexpr uint64_t kSize = 512 << 10;

  /// `memory` has kSize bytes, of which the lowest become a guard.
  void attach(std::byte *memory) { base = memory; }
  ~Fiber();

  /// Makes the next resume() call `body`, which must not return.
  void start(void (*body)());
  void resume();
  /// Returns to whoever resumed this fiber.
  void suspend();

  /// Gives up the frames of a fiber that has crashed. Returns its stack's top.
  std::byte *abandonStack();

  bool holds(const void *pointer) const {
    return uintptr_t(pointer) - uintptr_t(base) < kSize;
  }
  /// Whether a fault at `pointer` means that the stack ran out.
  bool overflowsAt(const void *pointer) const {
    return uintptr_t(pointer) - uintptr_t(base) < kGuardSize;
  }

private:
  void arrive(void *from);

  std::byte *base = nullptr;
  bool guarded = false;
  void (*body)() = nullptr;
  void *context = nullptr;
  void *caller = nullptr;

  // For the sanitizers, which must be told of every switch.
  [[maybe_unused]] void *fakeStack = nullptr;
  [[maybe_unused]] const void *callerStack = nullptr;
  [[maybe_unused]] size_t callerStackSize = 0;
  [[maybe_unused]] void *threadHandle = nullptr;
  [[maybe_unused]] void *callerHandle = nullptr;
};

} // namespace tilewright::sim
