// NumPy's .npy files.
#pragma once

#include "runtime/tensor/Tensor.h"
#include "runtime/public/TensorFiles.h"

namespace tilewright {

Result<Tensor> parseNpy(const SharedBytes &file);

} // namespace tilewright
