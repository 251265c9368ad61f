// One run of a loaded program: its commands, in order.
#pragma once

#include "runtime/tensor/Tensor.h"

namespace tilewright {

struct LoadedProgram;

/// A dispatch, CPU call or transfer, as an observer sees it.
struct Step {
  const fb::CommandT &command;
  /// Among the commands of this run.
  size_t position;
  size_t count;
  /// Fetches one of the command's inputs or, once it has run, outputs.
  std::function<Result<Tensor>(uint32_t value)> read;
};

/// Called around each step of a run, which a failure stops. Its time is not
/// counted in the run's.
struct Observer {
  std::function<Status(const Step &)> before;
  std::function<Status(const Step &)> after;
};

/// The caller has its turn on the device.
Result<std::vector<Tensor>> runOnce(LoadedProgram &loaded,
                                    std::span<const Tensor> inputs,
                                    const Observer &observer);

/// `tensor` in the type of an input, unless its shape or a value does not fit.
Result<Tensor> conformInput(const fb::ProgramT &program, size_t position,
                            const Tensor &tensor);

} // namespace tilewright
