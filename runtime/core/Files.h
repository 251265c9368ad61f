// Files and folders, with failures as values.
#pragma once

#include "runtime/core/Status.h"
#include "schema/Container.h"

#include <filesystem>
#include <memory>
#include <string_view>
#include <utility>

namespace tilewright {

inline Bytes asBytes(std::string_view text) {
  return std::as_bytes(std::span(text));
}
inline std::string_view asText(Bytes bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

/// The failure that `errno` describes, as in "cannot open a.npy: ...".
Status systemError(std::string_view action, const std::filesystem::path &path);

/// Owns a file descriptor.
class Descriptor {
public:
  explicit Descriptor(int fd = -1) : fd(fd) {}
  Descriptor(Descriptor &&other) noexcept : fd(std::exchange(other.fd, -1)) {}
  Descriptor &operator=(Descriptor other) noexcept {
    std::swap(fd, other.fd);
    return *this;
  }
  ~Descriptor();

  bool valid() const { return fd >= 0; }
  int get() const { return fd; }

  /// These set `errno` on failure.
  bool writeAll(Bytes bytes) const;
  std::optional<std::string> readAll() const;

private:
  int fd;
};

Result<std::string> readFile(const std::filesystem::path &path);

/// Read-only bytes, which stay valid while `owner` lives.
struct SharedBytes {
  Bytes bytes;
  std::shared_ptr<const void> owner;
};

/// Maps a file into memory, or reads it where it cannot be mapped (a pipe).
Result<SharedBytes> mapFile(const std::filesystem::path &path);

/// What writing to a symbolic link does. Use Replace in a shared folder.
enum class Links { Follow, Replace };

/// A file that appears whole, on commit(), or not at all.
class AtomicFile {
public:
  static Result<AtomicFile> create(const std::filesystem::path &path,
                                   Links links = Links::Follow);
  AtomicFile(AtomicFile &&other) noexcept;
  ~AtomicFile();

  Status append(Bytes bytes);
  Status commit();

private:
  AtomicFile() = default;

  Descriptor file;
  std::filesystem::path path;
  /// The file's name until it is committed, once it needs one.
  std::filesystem::path staging;
  /// A device, a pipe or a standard stream, which cannot be replaced.
  bool direct = false;
};

/// Writes a whole file atomically.
Status writeFile(const std::filesystem::path &path, Bytes contents,
                 Links links = Links::Follow);

Status createDirectories(const std::filesystem::path &path);

/// $TMPDIR, or /tmp.
std::filesystem::path systemTemporaryDirectory();

/// A private folder, removed with its contents on destruction.
class TemporaryDirectory {
public:
  static Result<TemporaryDirectory>
  create(const std::filesystem::path &parent = systemTemporaryDirectory());
  TemporaryDirectory(TemporaryDirectory &&other) noexcept
      : folder(std::exchange(other.folder, {})) {}
  ~TemporaryDirectory();

  const std::filesystem::path &path() const { return folder; }

private:
  explicit TemporaryDirectory(std::filesystem::path folder)
      : folder(std::move(folder)) {}

  std::filesystem::path folder;
};

/// The folder `name` of $TILEWRIGHT_CACHE_DIR, or of the XDG cache. It is
/// created if need be, and only this user can reach it.
Result<std::filesystem::path> cacheDirectory(std::string_view name);

/// The folder that holds the runtime library: <prefix>/lib or <build>/lib.
std::filesystem::path libraryDirectory();

/// One of our own programs, in the `bin` beside libraryDirectory() or on PATH.
Result<std::filesystem::path> findTool(std::string_view name);

/// The first program of that name on PATH.
std::optional<std::filesystem::path> findOnPath(std::string_view name);

} // namespace tilewright
