// Files of named tensors: NumPy's .npz, and .safetensors, whole or in shards.
#pragma once

#include "runtime/tensor/Tensor.h"

#include <filesystem>
#include <map>

namespace tilewright {

/// Reads each tensor on demand, so one that is never asked for costs nothing
/// and may have a type that we lack.
using TensorArchive = std::map<std::string, std::function<Result<Tensor>()>>;

Result<TensorArchive> parseNpz(const SharedBytes &file);
Result<TensorArchive> parseSafetensors(const SharedBytes &file);

/// The file that holds each tensor of a model in shards.
using ShardIndex = std::map<std::string, std::string>;
Result<ShardIndex> parseShardIndex(Bytes file);

/// Whether a path's name is that of an archive or an index, or it is a folder.
bool namesTensorArchive(const std::filesystem::path &path);

/// Takes an archive, whose content tells its kind, an index of shards, or a
/// model's folder. Its tensors may lie in the mapped files.
Result<TensorArchive> readTensorArchive(const std::filesystem::path &path);

} // namespace tilewright
