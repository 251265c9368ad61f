#include "runtime/devices/simulator/machine/Core.h"

#include "runtime/devices/simulator/api/Rules.h"

namespace tilewright::sim {

constinit thread_local Thread *runningThread = nullptr;

namespace {

void threadBody() {
  Thread &thread = *runningThread;
  guard(*thread.core, [&] {
    thread.kernel->entry();
    thread.site = nullptr;
    if (thread.kind == Thread::Compute) {
      checkDstHandedOver(thread);
    } else {
      checkNothingInFlight(thread);
    }
  });
  flushPrint(thread);
  ++thread.core->progress;
  thread.block({Wait::Kind::Finished});
}

} // namespace

void Thread::block(Wait reason) {
  wait = reason;
  fiber.suspend();
}

bool Thread::isReady() const {
  switch (wait.kind) {
  case Wait::Kind::Nothing:
    return true;
  case Wait::Kind::CbRoom:
    return core->cbs[wait.object].hasRoom(wait.amount);
  case Wait::Kind::CbData:
    return core->cbs[wait.object].hasData(wait.amount);
  case Wait::Kind::Semaphore:
    return core->word(wait.object) == wait.amount;
  case Wait::Kind::SemaphoreMin:
    return core->word(wait.object) >= wait.amount;
  case Wait::Kind::FreeDst:
    return core->engine.committed < core->engine.sectionCount();
  case Wait::Kind::IdleDst:
    return core->engine.committed == 0;
  case Wait::Kind::IdlePacker:
    return core->engine.packer.queue.empty();
  case Wait::Kind::Delivery:
  case Wait::Kind::Spinning:
    return core->machine->round > wait.amount;
  case Wait::Kind::Finished:
    break;
  }
  return false;
}

void Core::finish() {
  // A launch leaves guards behind, and transfers too if it failed.
  for (CircularBuffer *cb : cbList) {
    l1.mark(cb->address, cb->bytes(), 0, kTwGuarded);
    *cb = {};
  }
  cbList.clear();
  for (Thread &thread : threads) {
    abandonTransfers(thread);
    thread.kernel = nullptr;
    thread.wait = {};
  }
  engine.packer.queue.clear();
  engine.packer.holdsDst = false;
  outbox.clear();
  payloads.clear();
  forget(*this);
  firstBlank.reset();
  sentBegin = sentEnd = 0;
  spins = 0;
  warned.clear();
  fault.reset();
  trace.reset();
  const uint32_t firmwareData = machine->argumentBase(0);
  l1.reset(firmwareData, machine->chip.l1_unreserved_base - firmwareData);
}

void Core::configure(const Launch &launch) {
  for (const CircularBufferLaunch &config : launch.circularBuffers) {
    CircularBuffer &cb = cbs[config.index];
    static_cast<CircularBufferLaunch &>(cb) = config;
    cbList.push_back(&cb);
    if (cb.overTensor()) {
      cb.reserved = cb.pageCount;
    } else {
      l1.reset(cb.address, cb.bytes());
    }
  }
  uint32_t address = machine->semaphoreBase();
  for (const uint32_t value : launch.semaphores) {
    std::memcpy(l1.claim(address, 4, kTwGuarded), &value, 4);
    address += kSemaphoreStride;
  }
  if (machine->options.trace) {
    trace.emplace().core = coord;
  }
}

void Core::start(const KernelLaunch &launch, const CompiledKernel &kernel) {
  const auto *mover = std::get_if<fb::NocConfigT>(&launch.config);
  Thread &thread = threads[mover ? Thread::Kind(mover->noc) : Thread::Compute];
  const fb::CoreRange &range = launch.cores;
  const size_t words = launch.runtimeArgs.size() / range.rows() / range.cols();
  const size_t position =
      (coord.y - range.row()) * range.cols() + coord.x - range.col();
  thread.arguments =
      std::span(launch.runtimeArgs).subspan(position * words, words);
  thread.kernel = &kernel;
  thread.launch = &launch;
  thread.wait = {Wait::Kind::Nothing};
  thread.site = nullptr;
  thread.onPackThread = false;
  thread.fuel = thread.fuelAtLastEvent = Thread::kFuel;
  thread.progressAtRefuel = progress;
  thread.print = {};
  thread.fiber.start(threadBody);
  if (!mover) {
    resetEngine(*this, launch);
  }
}

void Core::run() {
  catchCrashes();
  for (uint32_t turn = 1;; ++turn) {
    bool ran = false;
    for (Thread &thread : threads) {
      if (thread.kind == Thread::Compute && !engine.packer.queue.empty()) {
        guard(*this, [&] { ran |= runPackQueue(thread); });
      }
      if (!fault && thread.isReady()) {
        thread.wait.kind = Wait::Kind::Nothing;
        runningThread = &thread;
        thread.fiber.resume();
        runningThread = nullptr;
        ran = true;
      }
      if (fault) {
        return;
      }
    }
    if (!ran || (turn % 256 == 0 && machine->isOutOfTime())) {
      return;
    }
  }
}

void Core::receive() {
  guard(*this, [&] {
    for (const Message *message : inbox) {
      receiveMessage(*this, *message);
    }
  });
  inbox.clear();
}

bool Core::isFinished() const {
  return std::ranges::all_of(threads, [](const Thread &thread) {
    return thread.wait.kind == Wait::Kind::Finished;
  });
}

} // namespace tilewright::sim
