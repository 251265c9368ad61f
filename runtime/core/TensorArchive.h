// Files of named tensors: NumPy's .npz, and .safetensors.
#pragma once

#include "runtime/core/Tensor.h"

#include <filesystem>
#include <map>

namespace tilewright {

/// Reads each tensor on demand, so one that is never asked for costs nothing
/// and may have a type that we lack.
using TensorArchive = std::map<std::string, std::function<Result<Tensor>()>>;

Result<TensorArchive> parseNpz(const SharedBytes &file);
Result<TensorArchive> parseSafetensors(const SharedBytes &file);

/// Tells the two kinds apart by content. Its tensors may lie in the mapped
/// file.
Result<TensorArchive> readTensorArchive(const std::filesystem::path &path);

} // namespace tilewright
