#pragma once

#include "runtime/core/Device.h"
#include "runtime/core/Tensor.h"

namespace tilewright {

struct LoadedProgram;
struct SharedDevice;

/// A dispatch, CPU call or transfer, as an observer sees it.
struct Step {
  const fb::CommandT &command;
  /// Among the commands of this run.
  size_t position;
  size_t count;
  /// Fetches one of the command's inputs or, once it has run, outputs.
  std::function<Result<Tensor>(uint32_t value)> read;
};

/// Called around each step of a run, which a failure stops.
struct Observer {
  std::function<Status(const Step &)> before;
  std::function<Status(const Step &)> after;
};

struct RunStatistics {
  /// Host tensors in to host tensors out, without the time of observers.
  double seconds = 0;
  uint64_t dispatches = 0;
  /// The most in any dispatch.
  uint32_t coresUsed = 0;
  /// The ops that ran on the CPU.
  std::vector<std::string> cpuOps;
  /// The bytes that this run moved, and the kernels that loading compiled.
  DeviceCounters counters;
};

/// One function of a binary, ready to run on a device.
class Program {
public:
  Program(Program &&) noexcept;
  Program &operator=(Program &&) noexcept;
  ~Program();

  const fb::ProgramT &description() const;

  /// Inputs of another element type are converted. What depends on parameters
  /// alone stays on the device for as long as the same tensors are passed.
  Result<std::vector<Tensor>> run(std::span<const Tensor> inputs,
                                  const Observer &observer = {});

  /// Makes the next run redo the work that depends on parameters alone.
  void forgetParameters();

  /// Of the last run.
  RunStatistics statistics() const;

private:
  friend class Executor;
  explicit Program(std::unique_ptr<LoadedProgram> loaded);

  std::unique_ptr<LoadedProgram> loaded;
};

/// `tensor` in the type of an input, unless its shape or a value does not fit.
Result<Tensor> conformInput(const fb::ProgramT &program, size_t position,
                            const Tensor &tensor);

} // namespace tilewright
