#pragma once

#include "Tensor.h"

#include <filesystem>

namespace tilewright {

/// Reads versions 1 to 3, in either byte order and either axis order. A
/// two-byte void type is bfloat16, which is how ml_dtypes saves it.
Result<Tensor> readNpy(const std::filesystem::path &path);

/// Writes bf16 and f16 as float32. The file appears whole or not at all.
Status writeNpy(const std::filesystem::path &path, const Tensor &tensor);

/// Tensors by name, each read when it is asked for. Copies share it.
class TensorArchive {
public:
  /// Takes a .npz or .safetensors file, a .safetensors.index.json that lists
  /// shards, or a model's folder.
  static Result<TensorArchive> open(const std::filesystem::path &path);
  /// Whether a path is a folder, or has the name of such a file.
  static bool isNamedBy(const std::filesystem::path &path);

  bool contains(const std::string &name) const;
  /// The tensor may lie in the mapped file, which must then stay as it is.
  Result<Tensor> read(const std::string &name) const;

private:
  struct State;
  explicit TensorArchive(std::shared_ptr<const State> state)
      : state(std::move(state)) {}

  std::shared_ptr<const State> state;
};

/// Copies the tensors of these names out of an archive.
Result<std::vector<Tensor>> readTensors(const std::filesystem::path &path,
                                        const std::vector<std::string> &names);

} // namespace tilewright
