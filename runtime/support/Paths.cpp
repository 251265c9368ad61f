#include "runtime/support/Paths.h"

#include "runtime/support/Files.h"

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace tilewright {
namespace {

bool isProgram(const fs::path &path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

} // namespace

std::optional<fs::path> userCacheDirectory() {
  fs::path root = environmentPath("XDG_CACHE_HOME");
  if (!root.is_absolute()) {
    root = environmentPath("HOME") / ".cache";
  }
  return root.is_absolute() ? std::optional(root / "tilewright") : std::nullopt;
}

Result<fs::path> cacheDirectory(std::string_view name) {
  fs::path root = environmentPath("TILEWRIGHT_CACHE_DIR");
  if (root.empty()) {
    root = userCacheDirectory().value_or("");
  }
  if (root.empty()) {
    return makeError(ErrorKind::System, "there is no home folder to cache "
                                        "kernels in; set TILEWRIGHT_CACHE_DIR");
  }
  TW_TRY(createDirectories(root));
  std::error_code ignored;
  fs::path path = fs::absolute(root / name, ignored);
  struct stat info;
  if ((mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) ||
      lstat(path.c_str(), &info) != 0) {
    return systemError("create the folder", path);
  }
  // The cache holds code that we execute.
  if (!S_ISDIR(info.st_mode) || info.st_uid != geteuid()) {
    return makeError(ErrorKind::System,
                     "the cache {} is not a folder of this user's; set "
                     "TILEWRIGHT_CACHE_DIR",
                     path.string());
  }
  if ((info.st_mode & (S_IRWXG | S_IRWXO)) &&
      chmod(path.c_str(), S_IRWXU) != 0) {
    return systemError("make private the folder", path);
  }
  return path;
}

fs::path libraryDirectory() {
  static const fs::path folder = [] {
    Dl_info info = {};
    dladdr(reinterpret_cast<void *>(&isProgram), &info);
    std::error_code ignored;
    return fs::canonical(info.dli_fname, ignored).parent_path();
  }();
  return folder;
}

Result<fs::path> findTool(std::string_view name) {
  fs::path bin = libraryDirectory().parent_path() / "bin";
  if (isProgram(bin / name)) {
    return bin / name;
  }
  if (std::optional<fs::path> path = findOnPath(name)) {
    return *path;
  }
  return makeError(ErrorKind::System, "cannot find {} in {} or on PATH", name,
                   bin.string());
}

std::optional<fs::path> findOnPath(std::string_view name) {
  std::string folders = environmentPath("PATH");
  if (folders.empty()) {
    folders = "/usr/bin:/bin";
  }
  for (size_t begin = 0; begin < folders.size();) {
    size_t end = std::min(folders.find(':', begin), folders.size());
    fs::path path = fs::path(folders.substr(begin, end - begin)) / name;
    if (end > begin && isProgram(path)) {
      return path;
    }
    begin = end + 1;
  }
  return std::nullopt;
}

} // namespace tilewright
