#include "tools/ttrt/Outputs.h"

#include "runtime/support/Files.h"

#include <unistd.h>

#include <algorithm>

namespace tilewright::ttrt {
namespace {

/// The entries of a folder that are named `<prefix>_<number><suffix>`.
std::vector<fs::path> findNumbered(const fs::path &folder,
                                   std::string_view prefix,
                                   std::string_view suffix) {
  std::vector<fs::path> found;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error);
       !error && entry != end(entry); entry.increment(error)) {
    std::string name = entry->path().filename();
    const char *digits =
        name.c_str() + std::min(prefix.size() + 1, name.size());
    if (name == fmt::format("{}_{}{}", prefix,
                            std::strtoull(digits, nullptr, 10), suffix)) {
      found.push_back(entry->path());
    }
  }
  return found;
}

bool isSameFile(const fs::path &a, const fs::path &b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored);
}

bool isAmong(const fs::path &path, const std::vector<std::string> &files) {
  return std::ranges::any_of(
      files, [&](const std::string &file) { return isSameFile(path, file); });
}

Status move(const fs::path &from, const fs::path &to) {
  return rename(from.c_str(), to.c_str()) == 0 ? Status()
                                               : systemError("rename", from);
}

Status setAside(const fs::path &path) {
  return isPlainFile(path) ? move(path, staleName(path)) : Status();
}

} // namespace

fs::path staleName(fs::path path) { return path += ".stale"; }

Status OutputFiles::clear(const fs::path &folder) {
  std::vector<fs::path> folders = findNumbered(folder, "program", "");
  folders.push_back(folder);
  for (const fs::path &each : folders) {
    for (const char *role : {"output", "updated_input", "golden"}) {
      for (const fs::path &path : findNumbered(each, role, ".npy")) {
        if (isAmong(path, options.inputs) || isAmong(path, options.expected)) {
          continue;
        }
        if (isSameFile(each, options.inputDir)) {
          inInputFolder.push_back(path);
        } else {
          TW_TRY(setAside(path));
        }
      }
    }
  }
  return {};
}

Status
OutputFiles::clearInputFolder(const std::vector<std::string> &inputNames) {
  for (const fs::path &path : std::exchange(inInputFolder, {})) {
    if (std::ranges::count(inputNames, path.stem().string()) == 0) {
      TW_TRY(setAside(path));
    }
  }
  return {};
}

Status checkUnread(const fs::path &path) {
  if (isPlainFile(path)) {
    return makeError(ErrorKind::InvalidInput,
                     "writing {} would replace a file that this run reads; "
                     "write the outputs to another folder",
                     path.string());
  }
  return {};
}

Status OutputFiles::write(const fs::path &path, const Tensor &tensor) const {
  if (isAmong(path, options.expected)) {
    return checkUnread(path);
  }
  std::error_code ignored;
  const fs::path old = staleName(path);
  if (fs::exists(path, ignored) || !isPlainFile(old)) {
    return writeNpy(path, tensor);
  }
  TW_TRY(writeNpy(old, tensor));
  return move(old, path);
}

void voidEarlierFile(const fs::path &path, std::string_view contents) {
  // On a full disk it can only be removed.
  if (isPlainFile(path) && !writeFile(path, asBytes(contents)).ok()) {
    unlink(path.c_str());
  }
}

} // namespace tilewright::ttrt
