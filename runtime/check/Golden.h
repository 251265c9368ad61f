#pragma once

#include "tools/ttrt/Checks.h"
#include "runtime/check/Reference.h"

namespace tilewright::ttrt {

/// Holds each dispatch of a program within the error that its inputs and types
/// allow, and the program's results against what the CPU loses on them.
class GoldenCheck {
public:
  GoldenCheck(Job &job, const CheckedBinary &binary)
      : job(job), binary(binary) {}

  /// Reports a mismatch to the job, and returns the CPU's outputs.
  Result<std::vector<Tensor>> check(const Execution &execution);

private:
  /// What became of a program's outputs and updated inputs.
  struct Verdict {
    std::vector<std::string> findings;
    bool isInconclusive = false;
    /// The greatest, against the CPU in the declared types.
    double relativeError = 0;
  };

  Result<Verdict> checkResults(const Execution &execution,
                               const std::vector<Tensor> &actual,
                               const std::vector<Tensor> &declared);
  /// Runs the program again, and describes its first wrong dispatch.
  Result<std::optional<std::string>>
  checkDispatches(const Execution &execution);
  Result<std::optional<std::string>>
  checkDispatch(const fb::ProgramT &program, const Step &step,
                const std::vector<Tensor> &inputs);

  Job &job;
  const CheckedBinary &binary;
  Reference declaredModel = {job, binary, binary.contents().ttir, ""};
  Reference exactModel = {job, binary, binary.contents().ttir, "exact"};
  Reference perturbedModel = {job, binary, binary.contents().ttir, "perturbed"};
  Reference dispatches = {job, binary, binary.contents().dispatch_ttir,
                          "bounds"};
};

} // namespace tilewright::ttrt
