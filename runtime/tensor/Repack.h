#pragma once

#include "runtime/public/Tensor.h"

namespace tilewright {

/// Gives the elements another type and shape, as fb::HostWrite and fb::HostRead
/// describe: `word` picks a half of 64-bit integers, and two inputs are the two
/// halves. The result shares the input's elements where it can.
Result<Tensor> repack(std::span<const Tensor> inputs, int word,
                      ElementType type, const Shape &shape);

} // namespace tilewright
