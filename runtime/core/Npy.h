// NumPy's .npy files.
#pragma once

#include "runtime/core/Tensor.h"
#include "runtime/public/TensorFiles.h"

namespace tilewright {

Result<Tensor> parseNpy(const SharedBytes &file);

} // namespace tilewright
