// Accounting of device memory, from a program's commands alone.
#pragma once

#include "schema/program_generated.h"

#include <vector>

namespace tilewright {

/// What a buffer takes of the fullest DRAM bank, or of the fullest core's L1.
uint64_t bytesPerBank(const fb::BufferT &buffer, const fb::ChipDescT &chip);

struct MemoryUse {
  /// In all banks together.
  uint64_t dramBytes = 0;
  /// On the fullest core, with the CBs of the dispatch that is running.
  uint64_t l1Bytes = 0;
};

struct MemoryProfile {
  /// For each command but Allocate and Deallocate, in order.
  std::vector<std::pair<const fb::CommandT *, MemoryUse>> steps;
  MemoryUse peak;
  /// Buffers outside the persistent arena that are never freed.
  std::vector<uint32_t> leaked;
};

MemoryProfile profileMemory(const fb::ProgramT &program,
                            const fb::ChipDescT &chip);

} // namespace tilewright
