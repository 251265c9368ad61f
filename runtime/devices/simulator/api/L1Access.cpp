// A kernel's own loads, stores and loops, which tilewright-cc sends here
// when its quick test of the shadow does not clear them.
#include "runtime/devices/simulator/api/Rules.h"
#include "runtime/devices/simulator/machine/Report.h"
#include "schema/Costs.h"

#include <dlfcn.h>

namespace tilewright::sim {
namespace {

uint64_t offsetInL1(const Thread &thread, const volatile void *pointer) {
  return uintptr_t(pointer) - uintptr_t(thread.core->l1.data);
}

/// Whether a pointer is to the kernel's variables or constants.
bool isLocal(const Thread &thread, const void *pointer) {
  auto within = [&](const void *base, uint64_t size) {
    return uintptr_t(pointer) - uintptr_t(base) < size;
  };
  Dl_info module;
  return thread.fiber.holds(pointer) ||
         within(thread.globals, kMaxLocalMemory) ||
         within(thread.core->dst, ComputeEngine::kTiles * sizeof(Tile)) ||
         dladdr(pointer, &module) != 0;
}

void checkStore(Thread &thread, uint32_t address, uint32_t size,
                ShadowState state) {
  Core &core = *thread.core;
  if (state.any & (kTwLanding | kTwSending)) {
    checkSettled(thread, core, "a store overwrites", address, size,
                 kTwLanding | kTwSending);
  }
  if (core.machine->isSemaphore(address)) {
    noteStore(thread, address, size);
  } else if (state.any & kTwGuarded) {
    // A consumer may work in place on pages that it has waited for.
    CircularBuffer *cb = core.cbAt(address, &thread);
    if (cb && !(cb->consumer == &thread && cb->isAwaited(address, size))) {
      fail(thread,
           "a store overwrites {:#x} in CB {}, which is pushed and not yet "
           "popped",
           address, cb->index);
    }
    if (cb) {
      cb->reworked = true;
    }
  }
  core.l1.claim(address, size);
}

void checkLoad(Thread &thread, uint32_t address, uint32_t size,
               ShadowState state) {
  const Core &core = *thread.core;
  if (state.any & kTwLanding) {
    checkSettled(thread, core, "a load reads", address, size, kTwLanding);
  }
  if (!state.written()) {
    // Generated kernels copy padding on purpose.
    if (!thread.launch->code.generated) {
      warnOnce(thread, "a load reads L1 that nothing has written");
    }
    const uint32_t first = address / kGranule * kGranule;
    core.l1.settle(first, (address + size - first + kGranule - 1) / kGranule *
                              kGranule);
    core.l1.mark(address, size, kTwWritten);
  }
}

} // namespace

void checkL1Range(const Thread &thread, const char *call, uint64_t address,
                  uint64_t size, bool isWrite) {
  const Core &core = *thread.core;
  const Machine &machine = *core.machine;
  if (!core.l1.holds(address, size)) {
    fail(thread, "{} reaches {} byte(s) at {:#x}, but L1 ends at {:#x}", call,
         size, address, core.l1.size);
  }
  if (machine.isWritable(address, size) ||
      (!isWrite && core.l1.state(address, size).written())) {
    return;
  }
  if (!isWrite && address - machine.argumentBase(0) <
                      machine.semaphoreBase() - machine.argumentBase(0)) {
    fail(thread, "{} reaches a runtime argument that is not set", call);
  }
  fail(thread, "{} reaches {:#x}, but the firmware owns L1 below {:#x}", call,
       address, machine.chip.l1_unreserved_base);
}

void checkSettled(const Thread &thread, const Core &core, const char *action,
                  uint32_t address, uint32_t size, uint8_t kinds) {
  auto check = [&](const Thread &owner, const auto &transfers,
                   const char *problem) {
    for (const Transfer &other : transfers) {
      if (other.address < address + size &&
          address < other.address + other.size) {
        const uint32_t at = std::max(address, other.address);
        const CircularBuffer *cb = core.cbAt(at);
        fail(thread, {owner, other.site, "the transfer starts here"},
             "{} {:#x}{}, which {}", action, at,
             cb ? fmt::format(" in CB {}", cb->index) : "", problem);
      }
    }
  };
  for (const Thread &owner : std::span(core.threads).first(2)) {
    if (kinds & owner.landingBit()) {
      check(owner, owner.noc.reads,
            "a read is still filling; call noc_async_read_barrier first");
      check(owner, owner.noc.localWrites,
            "a write is still filling; call noc_async_write_barrier first");
    }
    if (kinds & owner.sendingBit()) {
      check(owner, owner.noc.sends,
            "a write is still sending; call noc_async_write_barrier or "
            "noc_async_writes_flushed first");
    }
  }
  if (core.link && kinds & kTwLanding && !core.link->arrived.empty()) {
    check(linkThread(*core.link->peer), core.link->arrived,
          "the link is still filling; call eth_wait_for_bytes first, and "
          "eth_receiver_done only when there is room for more");
  }
  if (core.link && kinds & kTwSending) {
    check(linkThread(core), core.link->unacknowledged,
          "the link is still sending; call eth_wait_for_receiver_done first");
  }
}

uint32_t wordAddress(const Thread &thread, const char *call,
                     const volatile void *pointer, bool isWrite) {
  const uint64_t address = offsetInL1(thread, pointer);
  if (address >= thread.core->l1.size || address % 4 != 0) {
    fail(thread, "{} needs a pointer to an aligned word of L1", call);
  }
  checkL1Range(thread, call, address, 4, isWrite);
  const Core &core = *thread.core;
  if (core.machine->isSemaphore(address) &&
      !core.l1.state(address, 4).written()) {
    fail(thread, "{} uses {}, whose cores leave out this one", call,
         describeWord(*core.machine, address));
  }
  return address;
}

void giveWay(Thread &thread, uint32_t iterations) {
  thread.core->spins += iterations;
  thread.block({Wait::Kind::Spinning, 0, thread.core->machine->round});
}

} // namespace tilewright::sim

using namespace tilewright;
using namespace tilewright::sim;

char *twL1Base() {
  return reinterpret_cast<char *>(runningThread->core->l1.data);
}

char *twGlobals() { return reinterpret_cast<char *>(runningThread->globals); }

int32_t *twFuel() { return &runningThread->fuel; }

uint32_t *twCycles() { return &runningThread->cycles; }

void twOutOfFuel() {
  Thread &thread = enter();
  thread.fuel = Thread::kFuel;
  // A compute kernel at work may be inside an SFPU function, whose float mode
  // a fiber carries with it on x86-64 alone.
  const uint64_t progress = thread.core->progress;
  if (std::exchange(thread.progressAtRefuel, progress) == progress ||
      thread.kind != Thread::Compute || thread.core->machine->isOutOfTime()) {
    giveWay(thread, Thread::kFuel);
  }
}

void twSpin(const volatile void *pointer) {
  Thread &thread = enter();
  const Core &core = *thread.core;
  const uint64_t address = offsetInL1(thread, pointer);
  const bool isSemaphore = address < core.l1.size && address % 4 == 0 &&
                           core.machine->isSemaphore(address);
  const uint32_t before = isSemaphore ? core.word(address) : 0;
  giveWay(thread, Thread::kFuel);
  if (isSemaphore && thread.kind != Thread::Compute &&
      core.word(address) != before) {
    const uint32_t value = core.word(address);
    takeAnswers(thread, address);
    record(thread, {.kind = value > before ? EventKind::SemaphoreWaitMin
                                           : EventKind::SemaphoreWait,
                    .amount = value,
                    .address = uint32_t(address)});
  }
}

uint64_t twPointerToAddress(const void *pointer) {
  const uint64_t offset = offsetInL1(*runningThread, pointer);
  return offset < kTwShadowOffset ? offset : uintptr_t(pointer);
}

void twCheckAccess(const void *pointer, uint64_t size, uint32_t alignment,
                   uint32_t isStore) {
  Thread &thread = enter();
  const Core &core = *thread.core;
  const char *call = isStore ? "a store" : "a load";
  uint64_t address = offsetInL1(thread, pointer);
  if (size == 0 || (address >= core.l1.size && isLocal(thread, pointer))) {
    return;
  }
  if (address >> 32 != 0) {
    fail(thread, "{} goes through {} pointer", call,
         uintptr_t(pointer) < 4096 ? "a null" : "an invalid");
  }
  if (address < core.machine->chip.l1_unreserved_base ||
      !core.l1.holds(address, size)) {
    checkL1Range(thread, call, address, size, isStore);
  }
  if (address & (alignment - 1)) {
    fail(thread, "{} of {} bytes at {:#x} is not aligned", call, size, address);
  }
  (isStore ? checkStore : checkLoad)(thread, address, size,
                                     core.l1.state(address, size));
  // What stands for a loop, as memset does, has no instructions to count.
  if (isStore && size > kGranule && thread.kind != Thread::Compute) {
    thread.cycles += size / 4 * perf::kStoreCycles;
  }
}

void twOutOfBounds(int64_t offset, uint64_t size, uint64_t limit,
                   uint32_t isStore) {
  if (size != 0) {
    fail(enter(),
         "a {} of {} bytes at offset {} leaves a local array of {} bytes",
         isStore ? "store" : "load", size, offset, limit);
  }
}

void twCheckLocalMemory(uint64_t size, uint32_t isGlobal) {
  const Thread &thread = enter();
  const bool isCompute = thread.kind == Thread::Compute;
  const bool isBlackhole =
      thread.core->machine->chip.arch == fb::Arch::Blackhole;
  const uint32_t limit = kMaxLocalMemory >> !isBlackhole >> isCompute;
  // The SFPU's host version has arrays that the hardware does not.
  if (size > limit && (isGlobal || !isCompute)) {
    fail(thread, "{} {} bytes, but the processor has {} bytes of local RAM",
         isGlobal ? "the global variables take" : "a local array takes", size,
         limit);
  }
}
