// What the runtime does with tensors, beyond the public class.
#pragma once

#include "runtime/support/SharedBytes.h"
#include "runtime/tensor/Elements.h"

namespace tilewright {

/// The product of the extents, unless one is negative or it passes 2^40.
std::optional<size_t> countElements(const Shape &shape);

/// The index of the element at a row-major position, as in `[1, 2]`.
std::string formatIndex(const Shape &shape, size_t position);

/// A tensor that owns a copy of the elements.
Result<Tensor> copyOf(const Tensor &tensor);

/// `tensor`, or a copy of it, at a multiple of kHostAlignment.
Result<Tensor> aligned(const Tensor &tensor);

} // namespace tilewright
