// Files and folders, with failures as values.
#pragma once

#include "runtime/support/SharedBytes.h"

#include <filesystem>
#include <memory>
#include <string_view>
#include <utility>

namespace tilewright {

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

/// Copies a file into aligned memory.
Result<SharedBytes> readBytes(const std::filesystem::path &path);

/// Maps a file where it can. That costs only the pages that are read, but
/// truncating the file kills its reader, so nothing may keep the result.
Result<SharedBytes> mapFile(const std::filesystem::path &path);

/// Whether a path leads to a file that writing replaces, and not to a device, a
/// pipe or a standard stream.
bool isPlainFile(const std::filesystem::path &path);

/// What writing to a symbolic link does. Use Replace in a shared folder.
enum class Links { Follow, Replace };

/// A file that appears whole, on commit(), or not at all. It takes the
/// permissions of one that it replaces, unless it is to replace links too.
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

/// The value of an environment variable, or else an empty path.
std::filesystem::path environmentPath(const char *name);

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

} // namespace tilewright
