// The checks of a run's results.
#pragma once

#include "runtime/check/Comparison.h"
#include "tools/ttrt/Job.h"

namespace tilewright::ttrt {

/// A program that has run.
struct Execution {
  const CheckedBinary &binary;
  LoadedProgram &loaded;
  const std::vector<Tensor> &inputs;
  const std::vector<Tensor> &outputs;

  const fb::ProgramT &description() const { return loaded.program; }
};

/// --rtol and --atol, with the defaults of NumPy's `allclose`.
Tolerance userTolerance(const Options &options);

/// Says how a comparison fails the tolerance or --pcc, if it does.
std::optional<std::string> judge(const Options &options,
                                 const Comparison &comparison,
                                 const Tensor &actual, const Tensor &reference);

/// Applies --expected, --identity, --non-zero and --check-memory-leak, and
/// reports failures to the job. The status is for checks that cannot be made.
Status applyChecks(Job &job, const Execution &execution);

} // namespace tilewright::ttrt
