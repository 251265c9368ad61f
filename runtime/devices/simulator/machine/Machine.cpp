#include "runtime/devices/simulator/machine/Machine.h"

#include "runtime/devices/simulator/api/Rules.h"
#include "runtime/devices/simulator/machine/Report.h"
#include "schema/Chips.h"

#include <sched.h>
#include <sys/mman.h>

namespace tilewright::sim {
namespace {

/// With no timeout, this many loop iterations with no effect count as a hang.
constexpr uint64_t kSpinLimit = uint64_t{1} << 30;
/// Less than this is not worth waking the other host threads for.
constexpr uint64_t kParallelBytes = 128 << 10;

unsigned hostThreads(const DeviceOptions &options) {
  if (options.debug.gdb) {
    return 1;
  }
  cpu_set_t allowed;
  return options.threads != 0 ? options.threads
         : sched_getaffinity(0, sizeof allowed, &allowed) == 0
             ? CPU_COUNT(&allowed)
             : 1;
}

void show(const std::function<void(std::string_view)> &sink, FILE *fallback,
          const std::string &line) {
  if (sink) {
    sink(line);
  } else {
    std::fputs((line + "\n").c_str(), fallback);
  }
}

} // namespace

Result<std::unique_ptr<Machine>> Machine::create(const DeviceOptions &options) {
  const fb::ChipDescT chip = builtinChip(options.arch);
  const uint32_t coreCount = chip.grid_rows * chip.grid_cols;
  std::unique_ptr<Machine> machine(
      new Machine(options, std::min(hostThreads(options), coreCount)));
  machine->chip = chip;

  for (uint32_t bank = 0; bank < chip.dram_banks; ++bank) {
    const uint64_t size = chip.dram_bank_size;
    TW_TRY_VALUE(mapping, Mapping::create(size + size / kGranule));
    std::byte *data = mapping.data();
    // Small programs stay below this, and are spared clearing huge pages.
    constexpr uint64_t kSmall = 2 << 20;
    madvise(data + kSmall, size - kSmall, MADV_HUGEPAGE);
    machine->dram.push_back(
        {data, reinterpret_cast<uint8_t *>(data + size), size});
    machine->mappings.push_back(std::move(mapping));
  }

  machine->cores = std::vector<Core>(coreCount);
  for (uint32_t index = 0; index < coreCount; ++index) {
    constexpr uint64_t kL1Span = kTwShadowOffset + kTwShadowOffset / 8;
    constexpr uint64_t kDstSpan = ComputeEngine::kTiles * sizeof(Tile);
    constexpr uint64_t kGlobalsSpan = 64 << 10;
    constexpr uint64_t kThreadSpan = Fiber::kSize + kGlobalsSpan;
    TW_TRY_VALUE(mapping,
                 Mapping::create(kL1Span + kDstSpan + 3 * kThreadSpan));
    std::byte *data = mapping.data();
    machine->mappings.push_back(std::move(mapping));

    Core &core = machine->cores[index];
    core.machine = machine.get();
    core.index = index;
    core.knowledge.heard.resize(coreCount);
    core.coord = {index % chip.grid_cols, index / chip.grid_cols};
    core.l1 = {data, reinterpret_cast<uint8_t *>(data + kTwShadowOffset),
               chip.l1_size};
    core.l1.claim(kTwZerosAddress, kTwZerosSize, kTwGuarded);
    core.dst = reinterpret_cast<Tile *>(data + kL1Span);
    for (uint8_t kind = 0; kind < 3; ++kind) {
      std::byte *memory = data + kL1Span + kDstSpan + kind * kThreadSpan;
      Thread &thread = core.threads[kind];
      thread.core = &core;
      thread.kind = Thread::Kind(kind);
      thread.fiber.attach(memory);
      thread.globals = memory + Fiber::kSize;
    }
    machine->workers[chip.worker_noc_y[core.coord.y] * 64 +
                     chip.worker_noc_x[core.coord.x]] = &core;
  }
  return machine;
}

Status Machine::run(const Launch &newLaunch,
                    std::span<const CompiledKernel> kernels) {
  launch = &newLaunch;
  deadline.reset();
  if (const std::optional<double> seconds = options.debug.timeoutSeconds) {
    deadline = std::chrono::steady_clock::now() +
               std::chrono::nanoseconds(int64_t(std::min(*seconds, 1e9) * 1e9));
  }
  active.clear();
  for (Core &core : cores) {
    auto runsHere = [&](const KernelLaunch &kernel) {
      return core.coord.x - kernel.cores.col() < kernel.cores.cols() &&
             core.coord.y - kernel.cores.row() < kernel.cores.rows();
    };
    if (std::ranges::any_of(launch->kernels, runsHere)) {
      core.configure(*launch);
      active.push_back(&core);
    }
    for (size_t i = 0; i < kernels.size(); ++i) {
      if (runsHere(launch->kernels[i])) {
        core.start(launch->kernels[i], kernels[i]);
      }
    }
  }

  Status status = runRounds();
  if (status.ok() && options.trace) {
    LaunchTrace trace;
    for (Core *core : active) {
      trace.cores.push_back(std::move(*core->trace));
    }
    for (uint32_t id = 0; id < launch->semaphores.size(); ++id) {
      trace.semaphoreAddresses.push_back(semaphoreBase() +
                                         id * kSemaphoreStride);
    }
    options.trace(*launch, std::move(trace));
  }
  std::ranges::for_each(cores, &Core::finish);
  return status;
}

Status Machine::runRounds() {
  std::vector<Core *> running = active;
  for (uint64_t idleSpins = 0; !running.empty();) {
    ++round;
    auto totalProgress = [&] {
      uint64_t total = 0;
      for (const Core *core : running) {
        total += core->progress;
      }
      return total;
    };
    const uint64_t before = totalProgress();
    pool.forEach(running.size(), [&](uint32_t i) { running[i]->run(); });
    TW_TRY(report());
    const bool delivered = deliver();
    TW_TRY(report());

    uint64_t spins = 0;
    for (Core *core : running) {
      spins += std::exchange(core->spins, 0);
    }
    const bool moved = delivered || totalProgress() != before;
    idleSpins = moved ? 0 : idleSpins + spins;
    std::erase_if(running, [](Core *core) { return core->isFinished(); });
    if (!running.empty() && isOutOfTime()) {
      return reportHang(
          fmt::format("timeout: the kernels did not finish in {} s",
                      *options.debug.timeoutSeconds),
          active);
    }
    if (!running.empty() && !moved && spins == 0) {
      return reportHang("deadlock: no thread can go on", active);
    }
    if (!deadline && idleSpins >= kSpinLimit) {
      return reportHang("hang: a kernel spins with no effect (set a timeout to "
                        "let it run longer)",
                        active);
    }
  }
  for (Core *core : active) {
    guard(*core, [&] { checkCbsDrained(*core); });
  }
  return report();
}

bool Machine::deliver() {
  std::vector<Core *> receivers;
  uint64_t bytes = 0;
  for (Core *sender : active) {
    if (!sender->outbox.empty()) {
      sender->knowledge.told = sender->knowledge.heard;
    }
    for (const Message &message : sender->outbox) {
      const auto [first, last] = message.targets;
      for (uint32_t y = first.y; y <= last.y; ++y) {
        for (uint32_t x = first.x; x <= last.x; ++x) {
          Core &core = coreAt({x, y});
          if (&core == sender && message.skipsSender) {
            continue;
          }
          if (core.inbox.empty()) {
            receivers.push_back(&core);
          }
          core.inbox.push_back(&message);
          bytes += message.size;
        }
      }
    }
  }
  if (bytes >= kParallelBytes) {
    pool.forEach(receivers.size(),
                 [&](uint32_t i) { receivers[i]->receive(); });
  } else {
    std::ranges::for_each(receivers, &Core::receive);
  }

  for (Core *core : active) {
    for (Thread &thread : core->threads) {
      bytes += thread.noc.remoteReads.size();
      guard(*core, [&] { completeRemoteReads(thread); });
    }
    core->outbox.clear();
    core->payloads.clear();
    core->sentBegin = core->sentEnd = 0;
  }
  return bytes != 0;
}

Status Machine::report() {
  Status status;
  for (Core &core : cores) {
    for (const std::string &line : core.printed) {
      show(options.debug.print, stdout, line);
    }
    core.printed.clear();
    for (const Remark &warning : core.warnings) {
      if (warned.insert(warning.text).second) {
        show(options.debug.note, stderr, describeWarning(warning));
      }
    }
    core.warnings.clear();
    if (core.fault && status.ok()) {
      status = reportFault(*core.fault);
    }
  }
  return status;
}

} // namespace tilewright::sim
