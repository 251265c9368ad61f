// One Tensix or Ethernet core and its kernel threads. During a round, only the
// host thread that runs a core changes it.
#pragma once

#include "runtime/devices/Trace.h"
#include "runtime/devices/simulator/compile/KernelCompiler.h"
#include "runtime/devices/simulator/machine/ComputeEngine.h"
#include "runtime/devices/simulator/machine/Fiber.h"
#include "runtime/devices/simulator/machine/Messages.h"

#include <csetjmp>

namespace tilewright::sim {

class Machine;

constexpr uint32_t kSemaphoreCount = 16;
constexpr uint32_t kSemaphoreStride = 16;
constexpr uint32_t kMaxArguments = 256;
/// The most local RAM that any processor has.
constexpr uint32_t kMaxLocalMemory = 8192;

/// A point in a kernel thread.
struct Place {
  const Thread *thread = nullptr;
  /// Innermost first. The first that lies in the kernel's own text is shown.
  std::vector<Site> frames;
  bool onPackThread = false;
};

struct Remark {
  Place place;
  std::string text;
};

/// A broken rule. It is thrown through the kernel to the start of its thread,
/// and leaves the simulator as a Status.
struct Fault : Remark {
  std::vector<Remark> notes;
};

struct PrintState {
  std::string line;
  uint32_t width = 0;
  uint32_t precision = 6;
  uint32_t base = 10;
  bool fixed = false;
};

/// What a signal handler notes, as it may not allocate.
struct Crash {
  const char *cause = nullptr;
  std::array<void *, 17> frames = {};
  int frameCount = 0;
  /// Where the handler goes on, if it faults itself.
  sigjmp_buf *escape = nullptr;
};

struct Wait {
  enum class Kind : uint8_t {
    Nothing,
    CbRoom,
    CbData,
    Semaphore,
    SemaphoreMin,
    FreeDst,
    IdleDst,
    /// The kernel has returned, but its pack thread has calls left.
    IdlePacker,
    /// For the link's count to be `amount`.
    Link,
    /// For round `amount` to end, in a barrier or in a long loop.
    Delivery,
    Spinning,
    Finished,
  };
  Kind kind = Kind::Finished;
  /// A CB's index or a semaphore's address.
  uint32_t object = 0;
  uint64_t amount = 0;
};

struct Thread {
  enum Kind : uint8_t { Noc0, Noc1, Compute };
  /// Loop iterations that a kernel may run before others get a turn.
  static constexpr int32_t kFuel = 1 << 18;

  Core *core = nullptr;
  Kind kind = Noc0;
  const CompiledKernel *kernel = nullptr;
  const KernelLaunch *launch = nullptr;
  std::span<const uint32_t> arguments;

  Fiber fiber;
  Wait wait;
  /// The call that is running or ran last.
  Site site = nullptr;
  bool onPackThread = false;
  int32_t fuel = kFuel;
  /// Modelled cycles of the kernel's own code that are not yet in the trace.
  uint32_t cycles = 0;
  uint64_t progressAtRefuel = 0;
  std::byte *globals = nullptr;

  NocState noc;
  PrintState print;
  Crash crash;

  uint8_t landingBit() const { return kTwLanding0 << kind; }
  uint8_t sendingBit() const { return kTwSending0 << kind; }
  Place at(Site where) const { return {this, {where}, onPackThread}; }

  /// Returns once what it waits for has happened.
  void block(Wait reason);
  bool isReady() const;
};

struct Core {
  Machine *machine = nullptr;
  CoreCoord coord;
  uint32_t index = 0;
  Memory l1;
  Tile *dst = nullptr;

  std::array<Thread, 3> threads;
  std::array<CircularBuffer, kCbCount> cbs;
  std::vector<CircularBuffer *> cbList;
  ComputeEngine engine;
  /// Only an Ethernet core has one. It runs one thread, and has no CBs.
  std::unique_ptr<Link> link;

  /// Counts the calls that may let another thread go on.
  uint64_t progress = 0;
  /// Loop iterations in this round by threads that then had to give way.
  uint64_t spins = 0;

  // What this round has sent.
  std::vector<Message> outbox;
  std::vector<std::byte> payloads;
  uint32_t sentBegin = 0;
  uint32_t sentEnd = 0;
  std::vector<const Message *> inbox;
  Knowledge knowledge;

  /// Where never-written data first came in, for the fault that it may cause.
  std::optional<Remark> firstBlank;

  // What it has to say, which is shown after the round.
  std::optional<Fault> fault;
  std::vector<std::string> printed;
  std::vector<Remark> warnings;
  std::vector<const char *> warned;

  DeviceCounters counters;
  std::optional<CoreTrace> trace;

  /// Sets up a launch's CBs and semaphores.
  void configure(const Launch &launch, bool isTraced);
  bool runs(const KernelLaunch &kernel) const;
  /// Where it is in the ranges of kernels.
  CoreCoord position() const;
  /// Readies the thread of a kernel, which is to run `body`.
  Thread &start(const KernelLaunch &launch, const CompiledKernel &kernel,
                void (*body)());
  bool isFinished() const;

  /// Of CBs that share the address, it is the one that `user` is working on.
  CircularBuffer *cbAt(uint32_t address, const Thread *user = nullptr) const {
    for (CircularBuffer *cb : cbList) {
      if (cb->contains(address)) {
        return cb->isShared ? sharerAt(address, user) : cb;
      }
    }
    return nullptr;
  }
  CircularBuffer *sharerAt(uint32_t address, const Thread *user) const;
  uint32_t word(uint32_t address) const {
    uint32_t value;
    std::memcpy(&value, l1.data + address, 4);
    return value;
  }
};

/// The kernel thread that this host thread is running, if any. A kernel may
/// wake on another host thread, so read this once, before any wait, and keep
/// nothing else of a kernel's in thread-local storage.
[[gnu::tls_model(
    "initial-exec")]] extern constinit thread_local Thread *runningThread;

/// Makes crashes in kernels on this host thread into faults.
void catchCrashes();

} // namespace tilewright::sim
