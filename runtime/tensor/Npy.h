// NumPy's .npy files.
#pragma once

#include "runtime/public/TensorFiles.h"
#include "runtime/tensor/Tensor.h"

namespace tilewright {

Result<Tensor> parseNpy(const SharedBytes &file);

} // namespace tilewright
