#pragma once

#include "Tensor.h"

#include <filesystem>

namespace tilewright {

/// Reads versions 1 to 3, in either byte order and either axis order. A
/// two-byte void type is bfloat16, which is how ml_dtypes saves it.
Result<Tensor> readNpy(const std::filesystem::path &path);

/// Writes bf16 and f16 as float32. The file appears whole or not at all.
Status writeNpy(const std::filesystem::path &path, const Tensor &tensor);

/// Reads the tensors of these names from a .npz or .safetensors file, from
/// the shards that a .safetensors.index.json lists, or from a model's folder.
Result<std::vector<Tensor>> readTensors(const std::filesystem::path &path,
                                        const std::vector<std::string> &names);

} // namespace tilewright
