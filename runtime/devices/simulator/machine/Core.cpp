#include "runtime/devices/simulator/machine/Core.h"

#include "runtime/devices/simulator/machine/Machine.h"

namespace tilewright::sim {

constinit thread_local Thread *runningThread = nullptr;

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

void Core::configure(const Launch &launch, bool isTraced) {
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
  if (isTraced) {
    trace.emplace().core = coord;
  }
}

Thread &Core::start(const KernelLaunch &launch, const CompiledKernel &kernel,
                    void (*body)()) {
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
  thread.fuel = Thread::kFuel;
  thread.cycles = 0;
  thread.progressAtRefuel = progress;
  thread.print = {};
  thread.fiber.start(body);
  return thread;
}

bool Core::isFinished() const {
  return std::ranges::all_of(threads, [](const Thread &thread) {
    return thread.wait.kind == Wait::Kind::Finished;
  });
}

} // namespace tilewright::sim
