// Files of named tensors: NumPy's .npz, and .safetensors, whole or in shards.
#pragma once

#include "runtime/tensor/Tensor.h"

#include <filesystem>
#include <map>

namespace tilewright {

/// Reads each tensor on demand, so one that is never asked for costs nothing
/// and may have a type that we lack.
using TensorTable = std::map<std::string, std::function<Result<Tensor>()>>;

Result<TensorTable> parseNpz(const SharedBytes &file);
Result<TensorTable> parseSafetensors(const SharedBytes &file);

/// The file that holds each tensor of a model in shards.
using ShardIndex = std::map<std::string, std::string>;
Result<ShardIndex> parseShardIndex(Bytes file);

} // namespace tilewright
