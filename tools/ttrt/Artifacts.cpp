#include "tools/ttrt/Artifacts.h"

#include "tools/ttrt/Outputs.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace fs = std::filesystem;

namespace tilewright::ttrt {
namespace {

/// Holds relative paths, each ended by a zero byte.
constexpr std::string_view kListName = ".ttrt-written";

} // namespace

Result<fs::path> Artifacts::add(const fs::path &name) const {
  TW_TRY(createDirectories((root / name).parent_path()));
  fs::path list = root / kListName;
  Descriptor file(open(list.c_str(),
                       O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC,
                       0666));
  if (!file.valid() || !file.writeAll(asBytes(name.string() + '\0'))) {
    return systemError("write", list);
  }
  return root / name;
}

Status Artifacts::write(const fs::path &name, Bytes contents) const {
  TW_TRY_VALUE(path, add(name));
  return writeFile(path, contents);
}

Status Artifacts::clean() const {
  std::error_code ignored;
  fs::path list = root / kListName;
  if (!fs::exists(list, ignored)) {
    return {};
  }
  TW_TRY_VALUE(names, readFile(list));
  for (size_t begin = 0, end; (end = names.find('\0', begin)) != names.npos;
       begin = end + 1) {
    fs::path name = names.substr(begin, end - begin);
    if (!name.is_relative() || std::count(name.begin(), name.end(), "..")) {
      continue;
    }
    for (const fs::path &path : {root / name, staleName(root / name)}) {
      if (unlink(path.c_str()) != 0 && errno != ENOENT) {
        return systemError("remove", path);
      }
    }
    // This fails, as it should, at the first folder that is not empty.
    do {
      name = name.parent_path();
    } while (!name.empty() && rmdir((root / name).c_str()) == 0);
  }
  return unlink(list.c_str()) == 0 ? Status() : systemError("remove", list);
}

} // namespace tilewright::ttrt
