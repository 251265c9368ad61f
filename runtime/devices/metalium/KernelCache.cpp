#include "runtime/devices/metalium/KernelCache.h"

#include "runtime/support/Paths.h"

#include <fcntl.h>
#include <sys/file.h>
#include <xxhash.h>

namespace tilewright::metalium {

namespace fs = std::filesystem;

namespace {

constexpr uint64_t kLimitBytes = 1 << 30;

/// Metalium records no use of a build, so a folder that is too large is
/// emptied.
void emptyIfFull(const fs::path &folder) {
  uint64_t total = 0;
  std::error_code error, ignored;
  for (fs::recursive_directory_iterator entry(folder, error), end;
       !error && entry != end; entry.increment(error)) {
    if (!entry->is_symlink(ignored) && entry->is_regular_file(ignored)) {
      total += entry->file_size(ignored);
    }
  }
  if (total <= kLimitBytes) {
    return;
  }
  // The folder itself stays, as it is the lock.
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    fs::remove_all(entry->path(), ignored);
  }
}

} // namespace

std::string digest(std::string_view contents) {
  return fmt::format("{:016x}", XXH3_64bits(contents.data(), contents.size()));
}

Result<KernelCache> KernelCache::acquire() {
  TW_TRY_VALUE(root, cacheDirectory("metalium-kernels"));
  for (unsigned slot = 0;; ++slot) {
    fs::path folder = root / std::to_string(slot);
    TW_TRY(createDirectories(folder));
    Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (lock.valid() && flock(lock.get(), LOCK_EX | LOCK_NB) == 0) {
      emptyIfFull(folder);
      return KernelCache(folder, std::move(lock));
    }
    if (errno != EWOULDBLOCK) {
      return systemError("lock", folder);
    }
  }
}

Result<fs::path>
KernelCache::storeHeaders(std::span<const SupportHeader> headers) const {
  std::string contents;
  for (const SupportHeader &header : headers) {
    contents += digest(header.path) + digest(header.text);
  }
  fs::path root = folder / "include" / digest(contents);
  for (const SupportHeader &header : headers) {
    fs::path name = fs::path(header.path).lexically_normal();
    if (name.empty() || name.is_absolute() || *name.begin() == "..") {
      return makeError(
          ErrorKind::InvalidBinary,
          "the support header '{}' lies outside the include folder",
          header.path);
    }
    fs::path file = root / name;
    if (std::error_code ignored; !fs::exists(file, ignored)) {
      TW_TRY(createDirectories(file.parent_path()));
      TW_TRY(writeFile(file, asBytes(header.text)));
    }
  }
  return root;
}

uint64_t KernelCache::kernelCount() const {
  // Metalium keeps each in <release>/<build key>/kernels/<name>/<hash>.
  uint64_t count = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end;
       !error && entry != end; entry.increment(error)) {
    if (entry->path().parent_path().parent_path().filename() == "kernels") {
      ++count;
      entry.disable_recursion_pending();
    }
  }
  return count;
}

} // namespace tilewright::metalium
