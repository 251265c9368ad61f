// NumPy's .npy files.
#pragma once

#include "runtime/core/Tensor.h"

namespace tilewright {

/// Reads versions 1 to 3, in either byte order and either axis order. A
/// two-byte void type is bfloat16, which is how ml_dtypes saves it.
Result<Tensor> parseNpy(const SharedBytes &file);
Result<Tensor> readNpy(const std::filesystem::path &path);

/// The type in which NumPy gets a tensor: f32 for bf16 and f16, else its own.
ElementType numpyType(ElementType type);

/// Writes the elements in their numpyType().
Status writeNpy(const std::filesystem::path &path, const Tensor &tensor);

} // namespace tilewright
