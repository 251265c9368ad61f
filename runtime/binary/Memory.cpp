#include "runtime/binary/Memory.h"

#include "runtime/binary/Commands.h"

namespace tilewright {
namespace {

/// CBs that lie over a tensor are counted with it.
uint64_t circularBufferBytes(const fb::DispatchT &dispatch) {
  uint64_t bytes = 0;
  for (const auto &cb : dispatch.circular_buffers) {
    bytes += cb->buffer < 0 ? uint64_t{cb->page_size} * cb->page_count : 0;
  }
  return bytes;
}

} // namespace

uint64_t bytesPerBank(const fb::BufferT &buffer, const fb::ChipDescT &chip) {
  uint64_t banks = chip.dram_banks;
  if (buffer.memory_space == fb::MemorySpace::L1) {
    banks = buffer.shard_grid_rows
                ? buffer.shard_grid_rows * buffer.shard_grid_cols
                : chip.grid_rows * chip.grid_cols;
  }
  return (buffer.page_count + banks - 1) / banks * buffer.page_size;
}

MemoryProfile profileMemory(const fb::ProgramT &program,
                            const fb::ChipDescT &chip) {
  MemoryProfile profile;
  MemoryUse use;
  std::vector<bool> live(program.buffers.size());
  auto setLive = [&](uint32_t index, bool isLive) {
    const fb::BufferT &buffer = *program.buffers[index];
    int change = isLive - live[index];
    live[index] = isLive;
    if (buffer.memory_space == fb::MemorySpace::L1) {
      use.l1Bytes += change * bytesPerBank(buffer, chip);
    } else {
      use.dramBytes += change * buffer.page_count * buffer.page_size;
    }
  };
  for (const fb::CommandT *command : allCommands(program)) {
    if (const auto *allocate = command->action.AsAllocate()) {
      setLive(allocate->buffer, true);
    } else if (const auto *deallocate = command->action.AsDeallocate()) {
      setLive(deallocate->buffer, false);
    } else {
      MemoryUse now = use;
      if (const auto *dispatch = command->action.AsDispatch()) {
        now.l1Bytes += circularBufferBytes(*dispatch);
      }
      profile.steps.emplace_back(command, now);
      profile.peak = {std::max(profile.peak.dramBytes, now.dramBytes),
                      std::max(profile.peak.l1Bytes, now.l1Bytes)};
    }
  }
  for (uint32_t index = 0; index < live.size(); ++index) {
    if (live[index] && program.buffers[index]->arena != fb::Arena::Persistent) {
      profile.leaked.push_back(index);
    }
  }
  return profile;
}

} // namespace tilewright
