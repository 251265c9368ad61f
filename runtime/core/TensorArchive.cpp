#include "runtime/core/TensorArchive.h"

#include "runtime/core/Files.h"
#include "runtime/public/TensorFiles.h"

namespace tilewright {

Result<TensorArchive> readTensorArchive(const std::filesystem::path &path) {
  TW_TRY_VALUE(file, mapFile(path));
  bool isZip = asText(file.bytes).starts_with("PK\3\4");
  return (isZip || path.extension() == ".npz" ? parseNpz(file)
                                              : parseSafetensors(file))
      .withContext(path.string());
}

Result<std::vector<Tensor>> readTensors(const std::filesystem::path &path,
                                        const std::vector<std::string> &names) {
  TW_TRY_VALUE(archive, readTensorArchive(path));
  std::vector<Tensor> tensors;
  for (const std::string &name : names) {
    auto entry = archive.find(name);
    if (entry == archive.end()) {
      return makeError(ErrorKind::InvalidInput, "{} has no tensor '{}'",
                       path.string(), name);
    }
    TW_TRY_VALUE(tensor, entry->second().withContext(fmt::format(
                             "{}: tensor '{}'", path.string(), name)));
    // It may lie in the mapped file, which the caller is free to rewrite.
    TW_TRY_VALUE(copy,
                 Tensor::copyOf(tensor.type(), tensor.shape(), tensor.bytes()));
    tensors.push_back(copy);
  }
  return tensors;
}

} // namespace tilewright
