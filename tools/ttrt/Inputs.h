#pragma once

#include "tools/ttrt/Job.h"

namespace tilewright::ttrt {

/// Takes each input from the first of these that has it: an archive, by name;
/// the next .npy file of --input; --input-dir; --init.
Result<std::vector<Tensor>> gatherInputs(const Job &job,
                                         const ProgramInfo &program);

} // namespace tilewright::ttrt
