#include "runtime/support/FileCache.h"

#include "runtime/support/Paths.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <vector>
#include <xxhash.h>

namespace tilewright {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kLimitBytes = 256 << 20;
constexpr size_t kChecksumSize = 32;
/// Looking through a full cache takes a while, so it is done this seldom.
constexpr time_t kTrimSeconds = 60;
/// A folder this old was left by a compiler that was killed.
constexpr time_t kAbandonedSeconds = 24 * 60 * 60;

} // namespace

std::string hashText(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

Result<FileCache> FileCache::open(std::string_view name,
                                  std::string_view suffix) {
  FileCache cache;
  cache.suffix = suffix;
  Result<fs::path> folder = cacheDirectory(name);
  if (folder.ok() && access(folder->c_str(), W_OK) == 0) {
    cache.root = fs::absolute(*folder);
    return cache;
  }
  cache.whyTemporary =
      (folder.ok() ? systemError("write to", *folder) : folder.status())
          .message();
  TW_TRY_VALUE(temporary, TemporaryDirectory::create());
  cache.root = fs::absolute(temporary.path());
  cache.temporary.emplace(std::move(temporary));
  return cache;
}

std::optional<fs::path> FileCache::find(const std::string &key) {
  const fs::path path = root / (key + suffix);
  struct stat file;
  if (lstat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) {
    return std::nullopt;
  }
  if (!verified.contains({file.st_ino, file.st_size})) {
    const Result<std::string> bytes = readFile(path);
    if (!bytes.ok() || bytes->size() < kChecksumSize ||
        !bytes->ends_with(hashText(std::string_view(*bytes).substr(
            0, bytes->size() - kChecksumSize)))) {
      return std::nullopt;
    }
    verified.insert({file.st_ino, file.st_size});
    // The time of last use decides what is trimmed.
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  }
  return path;
}

std::optional<std::string> FileCache::read(const std::string &key) {
  const std::optional<fs::path> path = find(key);
  if (!path) {
    return std::nullopt;
  }
  const Result<std::string> bytes = readFile(*path);
  return bytes.ok()
             ? std::optional(bytes->substr(0, bytes->size() - kChecksumSize))
             : std::nullopt;
}

Status FileCache::store(const fs::path &file,
                        std::span<const std::string> keys) const {
  TW_TRY_VALUE(bytes, readFile(file));
  bytes += hashText(bytes);
  TW_TRY(writeFile(file, asBytes(bytes)));
  const fs::path staging = file.string() + ".link";
  for (const std::string &key : keys) {
    const fs::path entry = root / (key + suffix);
    if (link(file.c_str(), staging.c_str()) != 0) {
      // Not every file system has hard links.
      TW_TRY(writeFile(entry, asBytes(bytes), Links::Replace));
    } else if (rename(staging.c_str(), entry.c_str()) != 0) {
      return systemError("write", entry);
    }
  }
  return {};
}

void FileCache::trim() const {
  const fs::path stamp = root / "trimmed";
  const time_t now = time(nullptr);
  struct stat file;
  if ((stat(stamp.c_str(), &file) == 0 &&
       std::abs(now - file.st_mtime) < kTrimSeconds) ||
      !writeFile(stamp, {}).ok()) {
    return;
  }
  std::vector<std::tuple<time_t, uint64_t, fs::path>> entries;
  uint64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator at(root, error), end; !error && at != end;
       at.increment(error)) {
    const fs::path &path = at->path();
    if (lstat(path.c_str(), &file) != 0) {
      continue;
    }
    if (path.extension() == suffix) {
      const uint64_t share =
          file.st_size / std::max<uint64_t>(file.st_nlink, 1);
      entries.emplace_back(file.st_mtime, share, path);
      total += share;
    } else if (S_ISDIR(file.st_mode) &&
               now - file.st_mtime > kAbandonedSeconds) {
      std::error_code ignored;
      fs::remove_all(path, ignored);
    }
  }
  std::ranges::sort(entries);
  for (const auto &[time, share, path] : entries) {
    if (total > kLimitBytes) {
      unlink(path.c_str());
      total -= share;
    }
  }
}

} // namespace tilewright
