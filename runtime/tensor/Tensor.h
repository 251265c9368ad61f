// What the runtime does with tensors, beyond the public class.
#pragma once

#include "runtime/tensor/Elements.h"
#include "runtime/support/SharedBytes.h"

namespace tilewright {

/// The product of the extents, unless one is negative or it passes 2^40.
std::optional<size_t> countElements(const Shape &shape);

/// As in `2x3xbf16`.
std::string formatType(ElementType type, const Shape &shape);

/// The index of the element at a row-major position, as in `[1, 2]`.
std::string formatIndex(const Shape &shape, size_t position);

/// The element at a row-major position, as text.
std::string formatElement(const Tensor &tensor, size_t position);

/// `tensor`, or a copy of it, at a multiple of kHostAlignment.
Result<Tensor> aligned(const Tensor &tensor);

} // namespace tilewright
