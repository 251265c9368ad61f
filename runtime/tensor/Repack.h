#pragma once

#include "runtime/public/Tensor.h"

namespace tilewright {

/// Carries out an fb::Repack. The result shares the input's elements where it
/// can.
Result<Tensor> repack(std::span<const Tensor> inputs, int word,
                      ElementType type, const Shape &shape);

} // namespace tilewright
