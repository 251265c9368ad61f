#include "runtime/execution/LoadedProgram.h"

#include "runtime/binary/ChipMatch.h"
#include "runtime/binary/Commands.h"
#include "runtime/binary/Memory.h"

#include <algorithm>

namespace tilewright {
namespace {

/// Suits every chip's DRAM.
constexpr uint64_t kArenaAlignment = 64;

uint64_t alignDown(uint64_t address) {
  return address / kArenaAlignment * kArenaAlignment;
}
uint64_t alignUp(uint64_t address) {
  return alignDown(address + kArenaAlignment - 1);
}

KernelSettings settingsOf(const fb::KernelConfigUnion &config) {
  if (const fb::NocConfigT *noc = config.AsNocConfig()) {
    return *noc;
  }
  if (const fb::TensixConfigT *tensix = config.AsTensixConfig()) {
    return *tensix;
  }
  return *config.AsEthernetConfig();
}

} // namespace

LoadedProgram::LoadedProgram(std::shared_ptr<SharedDevice> shared,
                             CheckedBinary binary, size_t index)
    : shared(std::move(shared)), binary(std::move(binary)),
      program(this->binary.program(index)), dispatchNames(program) {}

Result<std::unique_ptr<LoadedProgram>>
LoadedProgram::load(std::shared_ptr<SharedDevice> shared,
                    const CheckedBinary &binary, size_t index,
                    const DebugEnvironment *debug) {
  std::unique_ptr<LoadedProgram> loaded(
      new LoadedProgram(std::move(shared), binary, index));
  TW_TRY(loaded->prepare(debug ? *debug : loaded->shared->debug)
             .withContext(loaded->context()));
  return loaded;
}

LoadedProgram::~LoadedProgram() {
  auto turn = shared->takeTurn();
  launches.clear();
  std::erase(shared->programs, this);
}

Result<std::vector<Tensor>> LoadedProgram::run(std::span<const Tensor> inputs,
                                               const Observer &observer) {
  auto turn = shared->takeTurn();
  TW_TRY(turn.status());
  Result<std::vector<Tensor>> outputs = runOnce(*this, inputs, observer);
  // A back end that fails starts afresh, with nothing in its memory.
  if (outputs.status().kind() == ErrorKind::Device) {
    shared->forgetAllParameters();
  }
  return std::move(outputs).withContext(context());
}

RunStatistics LoadedProgram::lastStatistics() const {
  auto turn = shared->takeTurn();
  return statistics;
}

void LoadedProgram::forgetParameters() {
  auto turn = shared->takeTurn();
  initializedFrom.reset();
}

Status LoadedProgram::prepare(const DebugEnvironment &debug) {
  auto turn = shared->takeTurn();
  TW_TRY(turn.status());
  TW_TRY(loadCpuCode());
  if (shared->device) {
    TW_TRY(checkChipMatches(binary.chip(), shared->device->chip()));
    TW_TRY(reserveArenas());
    return compileKernels(debug);
  }
  bool hostOnly = std::ranges::all_of(allCommands(program), [](auto *command) {
    return command->action.AsCpuCall() || command->action.AsRepack();
  });
  return hostOnly ? Status() : Status(ErrorKind::Device, "it needs a device");
}

Status LoadedProgram::reserveArenas() {
  const fb::ChipDescT &chip = shared->device->chip();
  transientBase = alignUp(chip.dram_unreserved_base);
  transientEnd = transientBase + program.transient_size;
  for (const auto &buffer : program.buffers) {
    if (buffer->memory_space == fb::MemorySpace::Dram &&
        buffer->arena == fb::Arena::Absolute) {
      transientEnd =
          std::max(transientEnd, buffer->address + bytesPerBank(*buffer, chip));
    }
  }

  // Take the highest gap between the other programs' persistent arenas.
  std::vector<LoadedProgram *> &others = shared->programs;
  std::ranges::sort(others, std::greater(), &LoadedProgram::persistentBase);
  uint64_t size = alignUp(program.persistent_size);
  uint64_t top = alignDown(chip.dram_bank_size);
  uint64_t lowest = top;
  uint64_t floor = transientEnd;
  for (const LoadedProgram *other : others) {
    uint64_t end = other->persistentBase + other->program.persistent_size;
    if (other->persistentBase < top && end + size > top) {
      top = other->persistentBase;
    }
    lowest = std::min(lowest, other->persistentBase);
    floor = std::max(floor, other->transientEnd);
  }
  if (floor + size > top || floor > lowest) {
    return makeError(ErrorKind::Device,
                     "it needs {} bytes of each DRAM bank, which has no such "
                     "room with {} other programs loaded",
                     transientEnd + size, others.size());
  }
  persistentBase = top - size;
  others.push_back(this);
  return {};
}

DeviceBuffer LoadedProgram::placed(uint32_t index) const {
  const fb::BufferT &buffer = *program.buffers[index];
  uint64_t base = buffer.arena == fb::Arena::Transient    ? transientBase
                  : buffer.arena == fb::Arena::Persistent ? persistentBase
                                                          : 0;
  return {buffer.memory_space, base + buffer.address,  buffer.page_size,
          buffer.page_count,   buffer.shard_grid_rows, buffer.shard_grid_cols};
}

Status LoadedProgram::loadCpuCode() {
  const auto &stored = binary.contents().cpu_libraries;
  libraries.resize(stored.size());
  for (const fb::CommandT *command : allCommands(program)) {
    const fb::CpuCallT *call = command->action.AsCpuCall();
    if (!call) {
      continue;
    }
    std::unique_ptr<CpuLibrary> &library = libraries[call->library];
    if (!library) {
      TW_TRY_VALUE(fresh, CpuLibrary::load(binary, *stored[call->library]));
      library = std::move(fresh);
    }
    TW_TRY_VALUE(function, library->find(call->symbol));
    functions[command] = function;
  }
  return {};
}

Result<Launch> LoadedProgram::resolve(const fb::CommandT &command,
                                      const DebugEnvironment &debug) const {
  const fb::DispatchT &dispatch = *command.action.AsDispatch();
  Launch launch;
  launch.semaphores = dispatch.semaphores;
  launch.timeoutSeconds = debug.timeoutSeconds;
  const bool handWritten = dispatch.source_function.empty();
  launch.generatesOnlyBf16 =
      !handWritten && std::ranges::all_of(command.outputs, [&](uint32_t value) {
        return program.values[value]->type == fb::ElementType::BF16;
      });
  for (const auto &kernel : dispatch.kernels) {
    KernelFile file(binary, program, command, *kernel, dispatchNames[command]);
    TW_TRY_VALUE(code, file.resolve(debug));
    std::vector<uint32_t> args = kernel->runtime_args;
    size_t perCore =
        args.size() / kernel->cores->rows() / kernel->cores->cols();
    for (const auto &relocation : kernel->relocations) {
      for (size_t i = relocation.argument(); i < args.size(); i += perCore) {
        args[i] += placed(relocation.buffer()).address;
      }
    }
    launch.kernels.push_back({std::move(code), settingsOf(kernel->config),
                              *kernel->cores, std::move(args)});
  }
  for (const auto &cb : dispatch.circular_buffers) {
    using Over = CircularBufferLaunch::Over;
    bool isInput = std::ranges::any_of(command.inputs, [&](uint32_t value) {
      return program.values[value]->buffer == cb->buffer;
    });
    Over over = cb->buffer < 0 ? Over::Nothing
                : isInput      ? Over::Input
                               : Over::Output;
    launch.circularBuffers.push_back({cb->index, cb->format, cb->address,
                                      cb->page_size, cb->page_count, over});
  }
  for (const auto *values : {&command.inputs, &command.outputs}) {
    for (uint32_t index : *values) {
      if (const fb::ValueT &value = *program.values[index];
          handWritten && value.layout) {
        launch.tensors.push_back(
            {value.name, value.layout->format, placed(value.buffer)});
      }
    }
  }
  return launch;
}

Status LoadedProgram::compileKernels(const DebugEnvironment &debug) {
  auto headers = std::make_shared<std::vector<SupportHeader>>();
  for (const auto &header : binary.contents().support_headers) {
    headers->push_back({header->path, header->text});
  }
  std::vector<const fb::CommandT *> commands = allCommands(program);
  std::erase_if(commands,
                [](auto *each) { return !each->action.AsDispatch(); });
  if (commands.empty()) {
    return {};
  }
  std::vector<Launch> resolved;
  for (const fb::CommandT *command : commands) {
    TW_TRY_VALUE(launch, resolve(*command, debug)
                             .withContext(describeCommand(program, *command)));
    launch.headers = headers;
    resolved.push_back(std::move(launch));
  }

  Device &device = *shared->device;
  DeviceCounters before = device.counters();
  auto prepared = device.prepare(std::move(resolved));
  if (!prepared.ok()) {
    shared->forgetAllParameters();
    return prepared.status();
  }
  DeviceCounters after = device.counters();
  kernelsCompiled = after.kernelsCompiled - before.kernelsCompiled;
  kernelCompileSeconds =
      after.kernelCompileSeconds - before.kernelCompileSeconds;
  for (size_t i = 0; i < commands.size(); ++i) {
    launches[commands[i]] = std::move((*prepared)[i]);
  }
  return {};
}

} // namespace tilewright
