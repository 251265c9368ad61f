// Made-up data, for inputs that the user does not give.
#pragma once

#include "runtime/tensor/Tensor.h"

namespace tilewright {

enum class Initializer { Auto, Randn, Zeros, Ones, Arange };

/// Auto follows `value.sample`. The result depends on the arguments alone, and
/// each `stream` of a seed is independent of the others.
Result<Tensor> makeSample(const fb::ValueT &value, Initializer initializer,
                          uint64_t seed, uint64_t stream);

} // namespace tilewright
