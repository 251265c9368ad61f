#include "runtime/tensor/TensorArchive.h"

#include "runtime/public/TensorFiles.h"
#include "runtime/support/Files.h"

#include <algorithm>

namespace fs = std::filesystem;

namespace tilewright {
namespace {

bool endsWith(const fs::path &path, std::string_view ending) {
  std::string name = path.filename();
  std::ranges::transform(name, name.begin(),
                         [](unsigned char c) { return std::tolower(c); });
  return name.ends_with(ending);
}

Result<TensorTable> readOneFile(const fs::path &path) {
  TW_TRY_VALUE(file, mapFile(path));
  bool isZip = asText(file.bytes).starts_with("PK\3\4");
  return (isZip || endsWith(path, ".npz") ? parseNpz(file)
                                          : parseSafetensors(file))
      .withContext(path.string());
}

/// A shard is opened when one of its tensors is first read.
Result<TensorTable> readShards(const fs::path &path) {
  TW_TRY_VALUE(file, readBytes(path));
  TW_TRY_VALUE(index, parseShardIndex(file.bytes).withContext(path.string()));
  auto opened = std::make_shared<std::map<fs::path, TensorTable>>();
  TensorTable archive;
  for (const auto &entry : index) {
    fs::path relative = fs::path(entry.second).lexically_normal();
    if (relative.empty() || relative.is_absolute() ||
        *relative.begin() == "..") {
      return makeError(ErrorKind::InvalidInput,
                       "{}: the shard '{}' is not in the index's folder",
                       path.string(), entry.second);
    }
    archive[entry.first] = [opened, name = entry.first,
                            shard = path.parent_path() /
                                    relative]() -> Result<Tensor> {
      if (!opened->contains(shard)) {
        TW_TRY_VALUE(tensors, readOneFile(shard));
        opened->emplace(shard, std::move(tensors));
      }
      const TensorTable &tensors = opened->at(shard);
      if (!tensors.contains(name)) {
        return makeError(ErrorKind::InvalidInput,
                         "the index puts it in {}, which does not hold it",
                         shard.string());
      }
      return tensors.at(name)();
    };
  }
  return archive;
}

/// A model's index or, where it is too small to be sharded, its one file.
Result<fs::path> findWeights(const fs::path &folder) {
  for (const char *ending : {".safetensors.index.json", ".safetensors"}) {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error);
         !error && entry != end(entry); entry.increment(error)) {
      // macOS leaves a hidden twin beside each file that it copies.
      std::string name = entry->path().filename();
      if (endsWith(name, ending) && !name.starts_with('.')) {
        names.push_back(name);
      }
    }
    if (error) {
      errno = error.value();
      return systemError("search", folder);
    }
    if (names.size() == 1) {
      return folder / names[0];
    }
    if (!names.empty()) {
      std::ranges::sort(names);
      return makeError(ErrorKind::InvalidInput,
                       "{} holds {} and {}; name the files to read",
                       folder.string(), names[0], names[1]);
    }
  }
  return makeError(ErrorKind::InvalidInput,
                   "the folder {} holds no .safetensors.index.json or "
                   ".safetensors file",
                   folder.string());
}

} // namespace

struct TensorArchive::State {
  fs::path path;
  TensorTable tensors;
};

bool TensorArchive::isNamedBy(const fs::path &path) {
  std::error_code ignored;
  return endsWith(path, ".npz") || endsWith(path, ".safetensors") ||
         endsWith(path, ".json") || fs::is_directory(path, ignored);
}

Result<TensorArchive> TensorArchive::open(const fs::path &path) {
  std::error_code ignored;
  TW_TRY_VALUE(file, fs::is_directory(path, ignored) ? findWeights(path)
                                                     : Result<fs::path>(path));
  TW_TRY_VALUE(tensors,
               endsWith(file, ".json") ? readShards(file) : readOneFile(file));
  return TensorArchive(std::make_shared<State>(path, std::move(tensors)));
}

bool TensorArchive::contains(const std::string &name) const {
  return state->tensors.contains(name);
}

Result<Tensor> TensorArchive::read(const std::string &name) const {
  if (!contains(name)) {
    return makeError(ErrorKind::InvalidInput, "{} has no tensor '{}'",
                     state->path.string(), name);
  }
  return state->tensors.at(name)().withContext(
      fmt::format("{}: tensor '{}'", state->path.string(), name));
}

Result<std::vector<Tensor>> readTensors(const fs::path &path,
                                        const std::vector<std::string> &names) {
  TW_TRY_VALUE(archive, TensorArchive::open(path));
  std::vector<Tensor> tensors;
  for (const std::string &name : names) {
    TW_TRY_VALUE(mapped, archive.read(name));
    TW_TRY_VALUE(copy, copyOf(mapped));
    tensors.push_back(copy);
  }
  return tensors;
}

} // namespace tilewright
