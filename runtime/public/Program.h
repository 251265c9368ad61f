#pragma once

#include "Tensor.h"

namespace tilewright {

/// An input or output of a program.
struct TensorSpec {
  /// Its `ttir.name`, or else its name in the IR.
  std::string name;
  ElementType type = ElementType::F32;
  Shape shape;
  /// The model marks it as a parameter or a constant.
  bool isParameter = false;
  /// The model updates this input in place, and does not return it.
  bool isUpdated = false;
};

struct RunStatistics {
  /// Host tensors in to host tensors out.
  double seconds = 0;
  uint64_t dispatches = 0;
  /// The most in any dispatch.
  uint32_t coresUsed = 0;
  /// The name of each op that ran on the CPU.
  std::vector<std::string> cpuOps;
  /// What kernels moved. Only the simulator counts these.
  uint64_t dramReadBytes = 0;
  uint64_t dramWriteBytes = 0;
  uint64_t nocBytes = 0;
};

/// One function of a binary, loaded on a device. Copies share it.
class Program {
public:
  const std::string &name() const;
  size_t inputCount() const;
  size_t outputCount() const;
  /// `index` must be below the count.
  const TensorSpec &input(size_t index) const;
  const TensorSpec &output(size_t index) const;

  /// Inputs of another element type are converted. What depends on parameters
  /// alone stays on the device until the identity of one of them changes. An
  /// input that the model returns unchanged may come back as the same tensor.
  ///
  /// `shouldStop` is asked before each dispatch, transfer and CPU call. After
  /// any failure the program can be run again.
  Result<std::vector<Tensor>> run(std::span<const Tensor> inputs,
                                  const std::function<bool()> &shouldStop = {});

  /// What the last run made of an input that `isUpdated`. Tensors never change,
  /// so pass this one to the next run.
  Result<Tensor> updatedInput(size_t index) const;

  /// Of the last run, or all zeros.
  std::shared_ptr<const RunStatistics> statistics() const;

private:
  friend class Executor;
  struct State;
  explicit Program(std::shared_ptr<State> state) : state(std::move(state)) {}

  std::shared_ptr<State> state;
};

} // namespace tilewright
