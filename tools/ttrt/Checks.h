// The checks of a run's results.
#pragma once

#include "tools/ttrt/Job.h"

namespace tilewright::ttrt {

/// A program that has run.
struct Execution {
  const ProgramInfo &info;
  Program &program;
  const std::vector<Tensor> &inputs;
  const std::vector<Tensor> &outputs;
};

/// Applies --expected, --identity, --non-zero and --check-memory-leak, and
/// reports failures to the job. The status is for checks that cannot be made.
Status applyChecks(Job &job, const Execution &execution);

/// The same for --enable-golden. Returns the CPU's outputs.
Result<std::vector<Tensor>> applyGoldenCheck(Job &job, GoldenCheck &golden,
                                             const Execution &execution);

} // namespace tilewright::ttrt
