// What the implementations of the calls in abi.h share, and the rules of theirs
// that apply between calls.
#pragma once

#include "runtime/devices/simulator/machine/Machine.h"

namespace tilewright::sim {

using EventKind = TraceEvent::Kind;

/// Runs `body`, and keeps its fault if that is the core's first.
template <typename Body> void guard(Core &core, Body &&body) {
  try {
    body();
  } catch (Fault &fault) {
    if (!core.fault) {
      core.fault = std::move(fault);
    }
  }
}

/// Where a thread is, with its callers if it is running. If it were inlined
/// after a wait, it could ask the host thread that ran the kernel before.
[[gnu::noinline]] Place here(const Thread &thread);

[[noreturn, gnu::cold]] void raise(Place place, std::optional<Remark> note,
                                   std::string text);

template <typename... Args>
[[noreturn, gnu::cold, gnu::noinline]] void
fail(const Thread &thread, fmt::format_string<Args...> format, Args... args) {
  raise(here(thread), std::nullopt, fmt::format(format, std::move(args)...));
}

/// The other call that a fault involves.
struct Note {
  const Thread &thread;
  Site site;
  const char *text;
};

template <typename... Args>
[[noreturn, gnu::cold, gnu::noinline]] void
fail(const Thread &thread, Note note, fmt::format_string<Args...> format,
     Args... args) {
  raise(here(thread), Remark{{&note.thread, {note.site}}, note.text},
        fmt::format(format, std::move(args)...));
}

/// `text` must outlive the launch.
void warnOnce(const Thread &thread, const char *text);

/// Notes that a call took data that nothing has written, unless one did before.
[[gnu::cold]] void noteBlank(const Thread &thread, Site site, const char *text);

/// Starts an entry point, whose caller it notes. It must be inlined there.
[[gnu::always_inline]] inline Thread &enter() {
  Thread &thread = *runningThread;
  thread.site = __builtin_return_address(0);
  return thread;
}
[[gnu::always_inline]] inline Thread &enterMover() {
  Thread &thread = enter();
  if (thread.kind == Thread::Compute) {
    fail(thread, "only a data-movement kernel can make this call");
  }
  return thread;
}
[[gnu::always_inline]] inline Thread &enterCompute() {
  Thread &thread = enter();
  if (thread.kind != Thread::Compute) {
    fail(thread, "only a compute kernel can make this call");
  }
  return thread;
}

void appendEvent(Thread &thread, TraceEvent event);
inline void record(Thread &thread, TraceEvent event) {
  if (thread.core->trace) [[unlikely]] {
    appendEvent(thread, event);
  }
}
inline void record(Thread &thread, EventKind kind, uint32_t unit = 0,
                   uint32_t amount = 0) {
  record(thread, {.kind = kind, .unit = uint8_t(unit), .amount = amount});
}

// Circular buffers.
inline CircularBuffer &findCb(const Thread &thread, uint32_t index) {
  if (index >= kCbCount || !thread.core->cbs[index].configured()) {
    fail(thread, "CB {} is not configured for this dispatch", index);
  }
  return thread.core->cbs[index];
}
/// The producer's calls, for a data-movement thread or the pack thread. Returns
/// false, and reserves nothing, where there is no room yet.
bool tryReserve(Thread &thread, CircularBuffer &cb, uint32_t pages);
void push(Thread &thread, CircularBuffer &cb, uint32_t pages);
/// Notes a read, with no wait, of the tensor under a CB. Returns false if
/// another thread fills and pushes the CB, since the two would race.
bool tryReadEarly(const Thread &thread, CircularBuffer &cb);
/// Whether the consumer may take `size` bytes from the front.
inline bool mayRead(const Thread &thread, CircularBuffer &cb, uint64_t size) {
  return size <= (cb.awaited - cb.popped) * cb.pageSize ||
         (cb.over == CircularBufferLaunch::Over::Input &&
          cb.popped * cb.pageSize + size <= cb.bytes() &&
          tryReadEarly(thread, cb));
}
/// Fails if filling a range of `cb` would spoil pages that a CB in the same
/// memory has yet to hand over.
void checkSharers(const Thread &thread, const char *call,
                  const CircularBuffer &cb, uint32_t address, uint32_t size);
void checkCbsDrained(Core &core);

// The operands of a dispatch whose kernels are hand-written or edited.
struct Endpoint;
inline bool checksFormats(const Thread &thread) {
  return thread.core->machine->launch->isHandWritten;
}
void checkOperandWrite(const Thread &thread, const char *call,
                       const Endpoint &to, uint32_t size);
void noteTensorRead(Thread &thread, const Endpoint &from, uint32_t address,
                    uint32_t size);
void checkUnpackedFormat(const Thread &thread, const char *call,
                         CircularBuffer &cb, uint32_t address, uint32_t size);
void checkPackedFormat(const Thread &thread, const char *call,
                       const CircularBuffer &cb);
void checkTensorWrite(const Thread &thread, const char *call, uint32_t address,
                      const Endpoint &to);

// L1.
/// Fails unless a range lies in the part of L1 that kernels may use.
void checkL1Range(const Thread &thread, const char *call, uint64_t address,
                  uint64_t size, bool isWrite);
/// Fails if a transfer in flight on `core`, of a kind in the shadow bits
/// `kinds`, overlaps a range. `action` says what `thread` does to the range.
void checkSettled(const Thread &thread, const Core &core, const char *action,
                  uint32_t address, uint32_t size, uint8_t kinds);
/// The L1 address of an aligned word that a kernel points to.
uint32_t wordAddress(const Thread &thread, const char *call,
                     const volatile void *pointer, bool isWrite);
/// Lets the other threads run, for one that has looped `iterations` times.
void giveWay(Thread &thread, uint32_t iterations);

// The NoC.
void receiveMessage(Core &core, const Message &message);
void completeRemoteReads(Thread &thread);
void checkNothingInFlight(Thread &thread);
/// Judges, once every core has ended, the writes that had no barrier.
void checkWritesLanded(Thread &thread);
void abandonTransfers(Thread &thread);

// Ethernet.
/// The one thread of an Ethernet core.
inline const Thread &linkThread(const Core &core) {
  return core.threads[core.threads[Thread::Noc0].kernel ? 0 : 1];
}
/// Lands what a core sent in this round at its peer. Returns whether it sent
/// anything.
bool deliverLink(Core &core);
void checkLinkIdle(Thread &thread);

// Order between cores.
/// Notes a store to a word that other cores may update.
void noteStore(Thread &thread, uint32_t address, uint32_t size);
/// A store of `core` that `message` overlaps, and its sender cannot know of.
const WordStore *findRacingStore(const Core &core, const Message &message);
void noteArrival(Core &core, const Message &message);
void noteRemoteRead(Core &core, const Core &source, uint32_t size);
/// Retires the transfers that the signals to a word prove to be over.
void takeAnswers(Thread &thread, uint32_t address);
/// Whether each receiver has waited for this signal, or for a later one.
bool isAwaited(const Message &message);
/// Fails if another core filled the `size` bytes to be pushed too late to have
/// said so.
void checkAnnounced(const Thread &thread, const CircularBuffer &cb,
                    uint32_t size);
void forget(Core &core);

// The compute engine.
void resetEngine(Core &core, const KernelLaunch &kernel);
void submit(Thread &thread, PackCall call);
/// Runs the pack thread as far as it can go. Returns whether it moved.
bool runPackQueue(Thread &thread);
void checkDstHandedOver(Thread &thread);

void flushPrint(Thread &thread);

} // namespace tilewright::sim
