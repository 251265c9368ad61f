// Made-up data, for inputs that the user does not give.
#pragma once

#include "runtime/public/ProgramInfo.h"
#include "runtime/tensor/Tensor.h"

namespace tilewright {

/// Auto follows `value.sample`. The result depends on the arguments alone, and
/// each `stream` of a seed is independent of the others.
Result<Tensor> makeSample(const fb::ValueT &value, Fill fill, uint64_t seed,
                          uint64_t stream);

} // namespace tilewright
