#include "runtime/api/State.h"
#include "runtime/check/Finite.h"

#include <algorithm>

namespace tilewright {

struct RunOptions::State {
  Observer observer;
  std::set<size_t> donated;
  bool checksFinite = false;
};

namespace {

Observer::Callback toCallback(RunOptions::StepHandler handler) {
  if (!handler) {
    return nullptr;
  }
  return [handler = std::move(handler)](const RunStep &step) {
    return handler(Internals::step(step));
  };
}

Result<std::vector<Tensor>> readEach(const RunStep &step,
                                     const std::vector<uint32_t> &values) {
  std::vector<Tensor> tensors;
  for (uint32_t value : values) {
    TW_TRY_VALUE(tensor, step.read(value));
    tensors.push_back(tensor);
  }
  return tensors;
}

Result<std::vector<RunInput>> toRunInputs(const LoadedProgram &loaded,
                                          std::span<const Argument> arguments,
                                          const std::set<size_t> &donated) {
  std::vector<RunInput> inputs;
  for (const Argument &argument : arguments) {
    if (const Tensor *onHost = std::get_if<Tensor>(&argument)) {
      inputs.push_back({*onHost});
      continue;
    }
    auto &held = Internals::of(std::get<DeviceTensor>(argument));
    if (held.session != loaded.session) {
      return makeError(ErrorKind::InvalidInput,
                       "program @{}: input {} is on another executor's device",
                       loaded.program.name, inputs.size());
    }
    inputs.push_back({&held.tensor, donated.contains(inputs.size())});
  }
  return inputs;
}

Result<RunResults> runAndRecord(const Program &program,
                                std::span<const Argument> arguments,
                                Destination destination,
                                const RunOptions &options) {
  LoadedProgram &loaded = *Internals::of(program).loaded;
  TW_TRY_VALUE(inputs,
               toRunInputs(loaded, arguments, Internals::of(options).donated));
  Observer observer = Internals::of(options).observer;
  if (Internals::of(options).checksFinite) {
    watchForNonFinite(observer);
  }
  const std::vector<Recording> recordings = activeRecordings();
  std::shared_ptr<ProgramProfile> profile;
  if (std::ranges::any_of(recordings, [](auto &each) {
        return Internals::of(each).modelsTime;
      })) {
    TW_TRY(checkModelled(*loaded.session->device));
    profile = std::make_shared<ProgramProfile>(Internals::of(program).origin,
                                               loaded.binary, &loaded.program);
    observer.wantsTraces = true;
    observer.after = [&, after = observer.after](const RunStep &step) {
      TW_TRY(profile->add(step));
      loaded.statistics.modelledCycles = profile->cycles;
      return after ? after(step) : Status();
    };
  }
  TW_TRY_VALUE(results, loaded.run(inputs, destination, observer));
  if (profile) {
    profile->hostToDeviceBytes = results.statistics.hostToDeviceBytes;
    profile->deviceToHostBytes = results.statistics.deviceToHostBytes;
  }
  for (const Recording &recording : recordings) {
    auto &recorded = Internals::of(recording);
    std::lock_guard lock(recorded.mutex);
    recorded.runs.push_back(results.statistics);
    if (recorded.modelsTime) {
      recorded.profiles.push_back(profile);
    }
  }
  return std::move(results);
}

} // namespace

std::string Step::describe() const {
  return describeCommand(step.loaded.program, step.command);
}
double Step::progress() const { return step.loaded.progress.at(&step.command); }
std::string Step::dispatchName() const {
  return step.command.action.AsDispatch()
             ? step.loaded.dispatchNames[step.command]
             : "";
}
uint64_t Step::dramBytes() const { return step.memory.dramBytes; }
uint64_t Step::l1Bytes() const { return step.memory.l1Bytes; }
Result<std::vector<Tensor>> Step::readInputs() const {
  return readEach(step, step.command.inputs);
}
Result<std::vector<Tensor>> Step::readOutputs() const {
  return readEach(step, step.command.outputs);
}

RunOptions::RunOptions() : state(std::make_unique<State>()) {}
RunOptions::RunOptions(const RunOptions &other)
    : state(std::make_unique<State>(*other.state)) {}
RunOptions::~RunOptions() = default;

RunOptions &RunOptions::operator=(const RunOptions &other) {
  *state = *other.state;
  return *this;
}

RunOptions &RunOptions::stopWhen(std::function<bool()> shouldStop) {
  state->observer.shouldStop = std::move(shouldStop);
  return *this;
}

RunOptions &RunOptions::beforeStep(StepHandler handler) {
  state->observer.before = toCallback(std::move(handler));
  return *this;
}

RunOptions &RunOptions::afterStep(StepHandler handler) {
  state->observer.after = toCallback(std::move(handler));
  return *this;
}

RunOptions &RunOptions::checkFinite() {
  state->checksFinite = true;
  return *this;
}

RunOptions &RunOptions::prefetch(size_t output) {
  state->observer.prefetched.insert(output);
  return *this;
}

RunOptions &RunOptions::donate(size_t input) {
  state->donated.insert(input);
  return *this;
}

const std::string &Program::name() const { return state->info.name(); }
size_t Program::inputCount() const { return state->info.inputCount(); }
size_t Program::outputCount() const { return state->info.outputCount(); }
const TensorSpec &Program::input(size_t index) const {
  return state->info.input(index);
}
const TensorSpec &Program::output(size_t index) const {
  return state->info.output(index);
}

Result<std::vector<Tensor>>
Program::run(std::span<const Tensor> inputs,
             const std::function<bool()> &shouldStop) {
  return runToHost(std::vector<Argument>(inputs.begin(), inputs.end()),
                   RunOptions().stopWhen(shouldStop));
}

Result<std::vector<Tensor>> Program::runToHost(std::span<const Argument> inputs,
                                               const RunOptions &options) {
  return withoutExceptions([&]() -> Result<std::vector<Tensor>> {
    TW_TRY_VALUE(results,
                 runAndRecord(*this, inputs, Destination::Host, options));
    return std::move(results.onHost);
  });
}

Result<std::vector<DeviceTensor>>
Program::runOnDevice(std::span<const Argument> inputs,
                     const RunOptions &options) {
  return withoutExceptions([&]() -> Result<std::vector<DeviceTensor>> {
    TW_TRY_VALUE(results,
                 runAndRecord(*this, inputs, Destination::Device, options));
    std::vector<DeviceTensor> outputs;
    for (const TensorRef &tensor : results.onDevice) {
      outputs.push_back(Internals::make<DeviceTensor>(
          state->loaded->session, tensor->type, tensor->shape, tensor));
    }
    return outputs;
  });
}

Result<Tensor> Program::updatedInput(size_t index) const {
  auto turn = state->loaded->session->takeTurn();
  auto found = state->loaded->updatedInputs.find(index);
  if (found == state->loaded->updatedInputs.end()) {
    return makeError(ErrorKind::InvalidInput,
                     "the last run did not update a host tensor as input {}",
                     index);
  }
  return found->second;
}

std::shared_ptr<const RunStatistics> Program::statistics() const {
  auto turn = state->loaded->session->takeTurn();
  return std::make_shared<RunStatistics>(state->loaded->statistics);
}

} // namespace tilewright
