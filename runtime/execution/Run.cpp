#include "runtime/execution/Run.h"

#include "runtime/binary/Commands.h"
#include "runtime/binary/Layout.h"
#include "runtime/execution/LoadedProgram.h"
#include "runtime/tensor/Npy.h"
#include "runtime/tensor/Repack.h"
#include "runtime/execution/Transfer.h"

#include <algorithm>
#include <chrono>
#include <set>

namespace tilewright {
namespace {

using Clock = std::chrono::steady_clock;
using Commands = std::vector<std::unique_ptr<fb::CommandT>>;

uint32_t countCores(const fb::DispatchT &dispatch) {
  // No chip has more than 64 columns, so a row is one word.
  std::array<uint64_t, 64> rows = {};
  for (const auto &kernel : dispatch.kernels) {
    const fb::CoreRange &cores = *kernel->cores;
    for (uint32_t row = cores.row(); row < cores.row() + cores.rows(); ++row) {
      rows[row] |= ~uint64_t{0} >> (64 - cores.cols()) << cores.col();
    }
  }
  uint32_t count = 0;
  for (uint64_t row : rows) {
    count += std::popcount(row);
  }
  return count;
}

std::set<uint32_t> valuesReadBy(const Commands &commands) {
  std::set<uint32_t> values;
  for (const auto &command : commands) {
    values.insert(command->inputs.begin(), command->inputs.end());
  }
  return values;
}

std::set<uint32_t> resultsOf(const fb::ProgramT &program) {
  std::set<uint32_t> values(program.outputs.begin(), program.outputs.end());
  for (const fb::Update &update : program.updates) {
    values.insert(update.value());
  }
  return values;
}

class Run {
public:
  Run(LoadedProgram &loaded, std::span<const Tensor> inputs,
      const Observer &observer)
      : loaded(loaded), program(loaded.program),
        device(loaded.shared->device.get()), inputs(inputs), observer(observer),
        statistics(loaded.statistics) {}

  Result<std::vector<Tensor>> execute() {
    Clock::time_point start = Clock::now();
    DeviceCounters before = device ? device->counters() : DeviceCounters();
    statistics = {};
    loaded.updatedInputs.clear();

    TW_TRY(bindInputs());
    TW_TRY(initialize());
    TW_TRY(runCommands(program.main, resultsOf(program)));
    for (const fb::Update &update : program.updates) {
      TW_TRY_VALUE(tensor, read(update.value()));
      loaded.updatedInputs.insert_or_assign(update.input(), tensor);
    }
    std::vector<Tensor> outputs;
    for (uint32_t value : program.outputs) {
      TW_TRY_VALUE(tensor, read(value));
      outputs.push_back(tensor);
    }

    DeviceCounters after = device ? device->counters() : DeviceCounters();

    statistics.dramReadBytes = after.dramReadBytes - before.dramReadBytes;
    statistics.dramWriteBytes = after.dramWriteBytes - before.dramWriteBytes;
    statistics.nocBytes = after.nocBytes - before.nocBytes;
    statistics.seconds =
        std::chrono::duration<double>(Clock::now() - start - untimed).count();
    return outputs;
  }

private:
  Status bindInputs() {
    if (inputs.size() != program.inputs.size()) {
      return makeError(ErrorKind::InvalidInput,
                       "it takes {} input{}, but was given {}",
                       program.inputs.size(),
                       program.inputs.size() == 1 ? "" : "s", inputs.size());
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      inputPositions[program.inputs[i]] = i;
      // Conversion waits for a use, as `init` may not need to run.
      if (inputs[i].shape() != program.values[program.inputs[i]]->shape) {
        return conformInput(program, i, inputs[i]).status();
      }
    }
    return {};
  }

  Status initialize() {
    std::vector<uint64_t> identities;
    for (uint32_t value : valuesReadBy(program.init)) {
      if (auto it = inputPositions.find(value); it != inputPositions.end()) {
        identities.push_back(inputs[it->second].identity());
      }
    }
    commandCount = program.main.size();
    if (loaded.initializedFrom == identities) {
      host = loaded.initResults;
      return {};
    }
    loaded.initializedFrom.reset();
    loaded.initResults.clear();
    commandCount += program.init.size();
    std::set<uint32_t> needed = valuesReadBy(program.main);
    needed.merge(resultsOf(program));
    TW_TRY(runCommands(program.init, needed));
    loaded.initResults = host;
    std::erase_if(loaded.initResults, [&](const auto &entry) {
      return inputPositions.contains(entry.first);
    });
    loaded.initializedFrom = std::move(identities);
    return {};
  }

  /// Frees each host tensor after its last use, unless it is in `keep`.
  Status runCommands(const Commands &commands, const std::set<uint32_t> &keep) {
    std::unordered_map<uint32_t, const fb::CommandT *> lastUse;
    auto forEachValue = [](const fb::CommandT &command, auto action) {
      std::ranges::for_each(command.inputs, action);
      std::ranges::for_each(command.outputs, action);
    };
    for (const auto &command : commands) {
      forEachValue(*command, [&](uint32_t v) { lastUse[v] = command.get(); });
    }
    for (const auto &command : commands) {
      if (const fb::AllocateT *allocate = command->action.AsAllocate()) {
        device->discard(loaded.placed(allocate->buffer));
      } else if (!command->action.AsDeallocate()) {
        // A failure to convert an input names it already.
        if (command->action.AsHostWrite()) {
          TW_TRY(read(command->inputs[0]).status());
        }
        if (Status status = runStep(*command); !status.ok()) {
          return status.withContext(describeCommand(program, *command));
        }
      }
      ++commandsDone;
      forEachValue(*command, [&](uint32_t value) {
        if (lastUse[value] == command.get() && !keep.contains(value)) {
          host.erase(value);
        }
      });
    }
    return {};
  }

  Status runStep(const fb::CommandT &command) {
    Step step = {command, commandsDone, commandCount,
                 [this](uint32_t value) { return read(value); }};
    auto observe = [&](const std::function<Status(const Step &)> &callback) {
      Clock::time_point start = Clock::now();
      Status status = callback ? callback(step) : Status();
      untimed += Clock::now() - start;
      return status;
    };
    TW_TRY(observe(observer.before));
    TW_TRY(command.action.AsDispatch()  ? dispatch(command)
           : command.action.AsCpuCall() ? callCpu(command)
           : command.action.AsRepack()  ? reshapeOnHost(command)
                                        : transfer(command));
    TW_TRY(observe([this](const Step &done) { return saveOutputs(done); }));
    return observe(observer.after);
  }

  Status transfer(const fb::CommandT &command) {
    const fb::ValueT &from = *program.values[command.inputs[0]];
    const fb::ValueT &to = *program.values[command.outputs[0]];
    if (command.action.AsHostWrite()) {
      TW_TRY_VALUE(tensor, read(command.inputs[0]));
      return writeToDevice(*device, loaded.placed(to.buffer), to, tensor);
    }
    TW_TRY(checkWritten(from));
    TW_TRY_VALUE(tensor, readFromDevice(*device, loaded.placed(from.buffer),
                                        from, typeOf(to), to.shape));
    host.emplace(command.outputs[0], tensor);
    return {};
  }

  Status reshapeOnHost(const fb::CommandT &command) {
    std::vector<Tensor> parts;
    for (uint32_t value : command.inputs) {
      TW_TRY_VALUE(part, read(value));
      parts.push_back(part);
    }
    const fb::ValueT &to = *program.values[command.outputs[0]];
    TW_TRY_VALUE(tensor, repack(parts, command.action.AsRepack()->word,
                                typeOf(to), to.shape));
    host.emplace(command.outputs[0], tensor);
    return {};
  }

  /// Fails if a page that holds an element was left untouched.
  Status checkWritten(const fb::ValueT &value) const {
    for (uint64_t page : device->unwrittenPages(loaded.placed(value.buffer))) {
      std::optional<size_t> element = findElementIn(value, page);
      if (!element) {
        continue;
      }
      std::string writer = "some dispatch";
      for (const fb::CommandT *command : allCommands(program)) {
        if (std::ranges::any_of(command->outputs, [&](uint32_t output) {
              return program.values[output]->buffer == value.buffer;
            })) {
          writer = describeCommand(program, *command);
        }
      }
      return makeError(ErrorKind::Kernel,
                       "page {}, which holds element {}, was never written; a "
                       "kernel of {} should have written it",
                       page, formatIndex(value.shape, *element), writer);
    }
    return {};
  }

  Status dispatch(const fb::CommandT &command) {
    ++statistics.dispatches;
    statistics.coresUsed = std::max(statistics.coresUsed,
                                    countCores(*command.action.AsDispatch()));
    Status status = device->run(*loaded.launches.at(&command));
    if (status.ok()) {
      return status;
    }
    // A faulty kernel may have written anywhere.
    loaded.shared->forgetAllParameters();
    // Editors find a `file:line` that starts its line.
    return {status.kind(), "\n" + status.message()};
  }

  Status callCpu(const fb::CommandT &command) {
    std::vector<Tensor> operands;
    for (uint32_t value : command.inputs) {
      TW_TRY_VALUE(tensor, read(value));
      TW_TRY_VALUE(operand, aligned(tensor));
      operands.push_back(operand);
    }
    for (uint32_t index : command.outputs) {
      // The call fills the elements, before anything else can see them.
      const fb::ValueT &value = *program.values[index];
      TW_TRY_VALUE(tensor, Tensor::create(typeOf(value), value.shape,
                                          [](auto) { return Status(); }));
      operands.push_back(tensor);
      host.emplace(index, tensor);
    }
    std::vector<void *> addresses;
    for (const Tensor &operand : operands) {
      addresses.push_back(const_cast<std::byte *>(operand.bytes().data()));
    }
    CpuLibrary::Function function = loaded.functions.at(&command);
    function(addresses.data());
    for (const auto &op : command.source_ops) {
      statistics.cpuOps.push_back(op->name);
    }
    return {};
  }

  Status saveOutputs(const Step &step) {
    const std::filesystem::path &folder = loaded.shared->debug.intermediatesDir;
    if (folder.empty() || !step.command.action.AsDispatch()) {
      return {};
    }
    TW_TRY(createDirectories(folder));
    const std::vector<uint32_t> &outputs = step.command.outputs;
    for (size_t i = 0; i < outputs.size(); ++i) {
      TW_TRY_VALUE(tensor, read(outputs[i]));
      std::string name = loaded.dispatchNames[step.command] +
                         (i == 0 ? ".npy" : fmt::format("#{}.npy", i));
      TW_TRY(writeNpy(folder / name, tensor));
    }
    return {};
  }

  Result<Tensor> read(uint32_t index) {
    const fb::ValueT &value = *program.values[index];
    if (value.layout) {
      return readFromDevice(*device, loaded.placed(value.buffer), value,
                            typeOf(value), value.shape);
    }
    if (auto it = host.find(index); it != host.end()) {
      return it->second;
    }
    auto input = inputPositions.find(index);
    if (input == inputPositions.end() && value.constant < 0) {
      return makeError(ErrorKind::InvalidInput, "{} holds nothing at this step",
                       value.name);
    }
    TW_TRY_VALUE(tensor, input == inputPositions.end()
                             ? readConstant(value)
                             : conformInput(program, input->second,
                                            inputs[input->second]));
    return host.emplace(index, tensor).first->second;
  }

  Result<Tensor> readConstant(const fb::ValueT &value) const {
    const CheckedBinary &binary = loaded.binary;
    SharedBytes data = binary.blob(binary.contents().constants[value.constant]);
    if (data.bytes.size() != elementSize(typeOf(value))) {
      return Tensor::share(typeOf(value), value.shape, data.bytes, data.owner);
    }
    return Tensor::create(typeOf(value), value.shape, [&](auto bytes) {
      // Each copy doubles what is filled.
      Bytes source = data.bytes;
      for (size_t done = 0; done < bytes.size(); source = bytes.first(done)) {
        size_t count = std::min(source.size(), bytes.size() - done);
        std::copy_n(source.data(), count, &bytes[done]);
        done += count;
      }
      return Status();
    });
  }

  LoadedProgram &loaded;
  const fb::ProgramT &program;
  Device *device;
  std::span<const Tensor> inputs;
  const Observer &observer;
  RunStatistics &statistics;

  std::unordered_map<uint32_t, size_t> inputPositions;
  HostValues host;
  size_t commandsDone = 0;
  size_t commandCount = 0;
  Clock::duration untimed = {};
};

} // namespace

Result<std::vector<Tensor>> runOnce(LoadedProgram &loaded,
                                    std::span<const Tensor> inputs,
                                    const Observer &observer) {
  return Run(loaded, inputs, observer).execute();
}

Result<Tensor> conformInput(const fb::ProgramT &program, size_t position,
                            const Tensor &tensor) {
  const fb::ValueT &value = *program.values[program.inputs[position]];
  if (tensor.shape() != value.shape) {
    return makeError(ErrorKind::InvalidInput,
                     "{} must have the shape of {}, but is {}",
                     describeInput(program, position),
                     formatType(typeOf(value), value.shape),
                     formatType(tensor.type(), tensor.shape()));
  }
  return tensor.convert(typeOf(value))
      .withContext(describeInput(program, position));
}

} // namespace tilewright
