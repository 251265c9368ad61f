#include "runtime/api/State.h"

namespace tilewright {
const std::string &Program::name() const { return state->loaded->program.name; }
size_t Program::inputCount() const { return state->inputs.size(); }
size_t Program::outputCount() const { return state->outputs.size(); }
const TensorSpec &Program::input(size_t index) const {
  return state->inputs[index];
}
const TensorSpec &Program::output(size_t index) const {
  return state->outputs[index];
}

Result<std::vector<Tensor>>
Program::run(std::span<const Tensor> inputs,
             const std::function<bool()> &shouldStop) {
  return withoutExceptions([&] {
    Observer observer;
    observer.before = [&](const Step &) {
      return shouldStop && shouldStop()
                 ? Status(ErrorKind::Stopped, "the caller stopped the run")
                 : Status();
    };
    return state->loaded->run(inputs, observer);
  });
}

Result<Tensor> Program::updatedInput(size_t index) const {
  auto turn = state->loaded->shared->takeTurn();
  auto found = state->loaded->updatedInputs.find(index);
  if (found == state->loaded->updatedInputs.end()) {
    return makeError(ErrorKind::InvalidInput,
                     "the last run did not update input {}", index);
  }
  return found->second;
}

std::shared_ptr<const RunStatistics> Program::statistics() const {
  return std::make_shared<RunStatistics>(state->loaded->lastStatistics());
}

} // namespace tilewright
