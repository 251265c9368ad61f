#include "runtime/api/State.h"
#include "runtime/support/Files.h"
#include "schema/Chips.h"

#include <fmt/format.h>

namespace tilewright {

namespace {

std::vector<TensorSpec> specsOf(const fb::ProgramT &program,
                                const std::vector<uint32_t> &indices) {
  std::vector<TensorSpec> specs;
  for (uint32_t index : indices) {
    const fb::ValueT &value = *program.values[index];
    specs.push_back({value.name, typeOf(value), value.shape,
                     value.kind == fb::ValueKind::Parameter ||
                         value.kind == fb::ValueKind::Constant});
  }
  return specs;
}

} // namespace

struct ExecutorOptions::State {
  Backend backend = Backend::Simulator;
  DeviceOptions device;
};

struct Executor::State {
  std::shared_ptr<SharedDevice> device;
  DebugEnvironment debug;
};

ExecutorOptions::ExecutorOptions() : state(std::make_unique<State>()) {}
ExecutorOptions::ExecutorOptions(const ExecutorOptions &other)
    : state(std::make_unique<State>(*other.state)) {}
ExecutorOptions::~ExecutorOptions() = default;

ExecutorOptions &ExecutorOptions::operator=(const ExecutorOptions &other) {
  *state = *other.state;
  return *this;
}

ExecutorOptions &ExecutorOptions::setBackend(Backend backend) {
  state->backend = backend;
  return *this;
}

ExecutorOptions &ExecutorOptions::setArch(Arch arch) {
  state->device.arch = static_cast<fb::Arch>(arch);
  return *this;
}

ExecutorOptions &ExecutorOptions::setThreads(unsigned threads) {
  state->device.threads = threads;
  return *this;
}

ExecutorOptions &ExecutorOptions::setTimeout(double seconds) {
  state->device.debug.timeoutSeconds = seconds;
  return *this;
}

ExecutorOptions &
ExecutorOptions::dumpKernels(const std::filesystem::path &folder) {
  DebugEnvironment &debug = state->device.debug;
  debug.dumpKernels = true;
  debug.loadKernels = false;
  debug.kernelSourceDir = folder;
  return *this;
}

ExecutorOptions &
ExecutorOptions::loadKernels(const std::filesystem::path &folder) {
  DebugEnvironment &debug = state->device.debug;
  debug.dumpKernels = false;
  debug.loadKernels = true;
  debug.kernelSourceDir = folder;
  return *this;
}

ExecutorOptions &ExecutorOptions::onPrint(LineHandler handler) {
  state->device.debug.print = std::move(handler);
  return *this;
}

ExecutorOptions &ExecutorOptions::onNote(LineHandler handler) {
  state->device.debug.note = std::move(handler);
  return *this;
}

Result<Executor> Executor::open(const ExecutorOptions &options) {
  return withoutExceptions([&]() -> Result<Executor> {
    TW_TRY_VALUE(device, SharedDevice::share(options.state->backend,
                                             options.state->device));
    return Executor(
        std::make_shared<State>(device, options.state->device.debug));
  });
}

Status Executor::saveSystemDesc(const std::filesystem::path &path) const {
  return withoutExceptions([&] {
    return writeFile(path, writeSystemDesc(state->device->device->chip()));
  });
}

Result<Program> Executor::load(const Binary &binary,
                               std::string_view programName) {
  return withoutExceptions([&]() -> Result<Program> {
    const CheckedBinary &checked = binary.state->binary;
    if (programName.empty() && checked.programCount() != 1) {
      return makeError(ErrorKind::InvalidInput,
                       "name the program to load; the binary has: {}",
                       fmt::join(checked.programNames(), ", "));
    }
    TW_TRY_VALUE(index, programName.empty() ? Result<size_t>(0)
                                            : checked.findProgram(programName));
    TW_TRY_VALUE(loaded, LoadedProgram::load(state->device, checked, index,
                                             &state->debug));
    const fb::ProgramT &program = loaded->program;
    std::vector<TensorSpec> inputs = specsOf(program, program.inputs);
    for (const fb::Update &update : program.updates) {
      inputs[update.input()].isUpdated = true;
    }
    return Program(std::make_shared<Program::State>(
        std::move(loaded), inputs, specsOf(program, program.outputs)));
  });
}

} // namespace tilewright
