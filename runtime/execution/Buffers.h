// Where the buffers of one run lie, and how much memory they take.
#pragma once

#include "runtime/execution/Session.h"

namespace tilewright {

struct MemoryUse {
  /// In all banks together, with all that the session holds.
  uint64_t dramBytes = 0;
  /// On the fullest core, with the CBs of the dispatch that is running.
  uint64_t l1Bytes = 0;
};

class Buffers {
public:
  Buffers(Session &session, const fb::ProgramT &program)
      : session(session), program(program), slots(program.buffers.size()) {}

  Status reserveArena();

  bool isOwn(uint32_t buffer) const {
    return program.buffers[buffer]->arena == fb::Arena::Own;
  }
  Form formOf(uint32_t value, int word = -1) const;
  /// Fails for an Own buffer that has no allocation at this point.
  Result<DeviceBuffer> locate(uint32_t buffer) const;

  /// Starts the life of a buffer in an arena.
  Status allocate(uint32_t buffer);
  /// Starts the life of an Own buffer.
  void bind(uint32_t buffer, std::shared_ptr<Allocation> allocation);
  void release(uint32_t buffer);
  const std::shared_ptr<Allocation> &allocationOf(uint32_t buffer) const {
    return slots[buffer].allocation;
  }

  /// A block's Own buffers end with it. One that it did not release has leaked.
  size_t enterBlock() const { return bound.size(); }
  void leaveBlock(size_t mark);

  MemoryUse memoryUse(const fb::CommandT &command) const;
  /// Describes each buffer that has leaked, or is still live.
  std::vector<std::string> describeLeaks() const;

private:
  struct Slot {
    std::shared_ptr<Allocation> allocation;
    bool isLive = false;
    bool hasLeaked = false;
  };

  void setLive(uint32_t buffer, bool isLive);

  Session &session;
  const fb::ProgramT &program;
  std::shared_ptr<Allocation> arena;
  std::vector<Slot> slots;
  /// The Own buffers of the blocks that are running, outermost first.
  std::vector<uint32_t> bound;
  MemoryUse inArenas;
};

} // namespace tilewright
