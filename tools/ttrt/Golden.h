#pragma once

#include "tools/ttrt/Checks.h"

namespace tilewright::ttrt {

/// Compares a binary's programs with the same graphs compiled for the CPU.
class GoldenCheck {
public:
  GoldenCheck(Job &job, const CheckedBinary &binary)
      : job(job), binary(binary) {}

  /// Reports a mismatch to the job, and returns the CPU's outputs.
  Result<std::vector<Tensor>> check(const Execution &execution);

private:
  /// A TTIR module of the binary, compiled for the CPU when first needed.
  struct Reference {
    const std::string &source;
    std::optional<CheckedBinary> compiled = std::nullopt;
  };

  /// What evaluating each dispatch on its actual inputs showed.
  struct Replay {
    std::optional<std::string> firstWrong;
    /// A dispatch that has no source ops to evaluate.
    std::optional<std::string> unchecked;
  };

  Result<std::vector<Tensor>> evaluate(Reference &reference,
                                       std::string_view function,
                                       const std::vector<Tensor> &inputs,
                                       const std::vector<uint32_t> &results,
                                       const fb::ProgramT &program);
  Result<Replay> replay(const Execution &execution);
  Result<std::optional<std::string>>
  checkDispatch(const fb::ProgramT &program, const Step &step,
                const std::vector<Tensor> &inputs);

  Job &job;
  const CheckedBinary &binary;
  Reference model = {binary.contents().ttir};
  Reference dispatches = {binary.contents().dispatch_ttir};
};

} // namespace tilewright::ttrt
