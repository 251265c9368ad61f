#include "runtime/support/Files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

namespace fs = std::filesystem;

namespace tilewright {
namespace {

fs::path parentOf(const fs::path &path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

fs::path stagingName(const fs::path &path) {
  uint64_t random = 0;
  getentropy(&random, sizeof random);
  return parentOf(path) / fmt::format(".tilewright-{:016x}", random);
}

/// Returns the size of a plain file, and zero for anything else.
Result<size_t> openToRead(const fs::path &path, Descriptor &file) {
  file = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat info;
  if (!file.valid() || fstat(file.get(), &info) != 0) {
    return systemError("open", path);
  }
  return S_ISREG(info.st_mode) ? info.st_size : 0;
}

Result<SharedBytes> readAligned(const fs::path &path, const Descriptor &file,
                                size_t size) {
  // Pipes, and the files of /proc, have no size.
  if (size == 0) {
    std::optional<std::string> text = file.readAll();
    return text ? copyBytes(asBytes(*text)) : systemError("read", path);
  }
  TW_TRY_VALUE(data, allocateBytes(size).withContext(path.string()));
  size_t done = 0;
  while (ssize_t count = read(file.get(), data.get() + done, size - done)) {
    if (count < 0 && errno != EINTR) {
      return systemError("read", path);
    }
    done += std::max<ssize_t>(count, 0);
  }
  return SharedBytes{{data.get(), done}, data};
}

} // namespace

Status systemError(std::string_view action, const fs::path &path) {
  std::string reason = std::generic_category().message(errno);
  return makeError(ErrorKind::System, "cannot {} {}: {}", action, path.string(),
                   reason);
}

Descriptor::~Descriptor() {
  if (valid()) {
    close(fd);
  }
}

bool Descriptor::writeAll(Bytes bytes) const {
  while (!bytes.empty()) {
    ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) {
      return false;
    }
    bytes = bytes.subspan(std::max<ssize_t>(count, 0));
  }
  return true;
}

std::optional<std::string> Descriptor::readAll() const {
  std::string text;
  std::array<char, 16384> block;
  while (ssize_t count = read(fd, block.data(), block.size())) {
    if (count < 0 && errno != EINTR) {
      return std::nullopt;
    }
    text.append(block.data(), std::max<ssize_t>(count, 0));
  }
  return text;
}

Result<std::string> readFile(const fs::path &path) {
  TW_TRY_VALUE(file, readBytes(path));
  return std::string(asText(file.bytes));
}

Result<SharedBytes> readBytes(const fs::path &path) {
  Descriptor file;
  TW_TRY_VALUE(size, openToRead(path, file));
  return readAligned(path, file, size);
}

Result<SharedBytes> mapFile(const fs::path &path) {
  Descriptor file;
  TW_TRY_VALUE(size, openToRead(path, file));
  void *data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (data == MAP_FAILED) {
    return readAligned(path, file, size);
  }
  return SharedBytes{Bytes(static_cast<std::byte *>(data), size),
                     {data, [size](void *start) { munmap(start, size); }}};
}

bool isPlainFile(const fs::path &path) {
  // /dev/stdout may lead to a plain file, which others are writing to.
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) &&
         !path.native().starts_with("/dev/std") &&
         !path.native().starts_with("/dev/fd/");
}

Result<AtomicFile> AtomicFile::create(const fs::path &path, Links links) {
  AtomicFile result;
  result.path = path;
  std::error_code ignored;
  if (links == Links::Follow && fs::exists(path, ignored)) {
    result.direct = !isPlainFile(path);
    if (!result.direct && fs::is_symlink(path, ignored)) {
      result.path = fs::canonical(path, ignored);
    }
  }
  constexpr int kFlags = O_WRONLY | O_CLOEXEC;
  if (result.direct) {
    result.file = Descriptor(open(path.c_str(), kFlags | O_APPEND));
  } else {
    // An unnamed file vanishes even under kill -9. Naming it later needs /proc.
    if (access("/proc/self/fd", F_OK) == 0) {
      result.file = Descriptor(
          open(parentOf(result.path).c_str(), kFlags | O_TMPFILE, 0666));
    }
    if (!result.file.valid()) {
      result.staging = stagingName(result.path);
      result.file = Descriptor(
          open(result.staging.c_str(), kFlags | O_CREAT | O_EXCL, 0666));
    }
  }
  if (!result.file.valid()) {
    return systemError("write", path);
  }
  // A private file stays private. Some file systems have no permissions.
  if (struct stat old; links == Links::Follow && !result.direct &&
                       stat(path.c_str(), &old) == 0) {
    fchmod(result.file.get(), old.st_mode & ACCESSPERMS);
  }
  return result;
}

AtomicFile::AtomicFile(AtomicFile &&other) noexcept
    : file(std::move(other.file)), path(std::move(other.path)),
      staging(std::exchange(other.staging, {})), direct(other.direct) {}

AtomicFile::~AtomicFile() {
  if (!staging.empty()) {
    unlink(staging.c_str());
  }
}

Status AtomicFile::append(Bytes bytes) {
  return file.writeAll(bytes) ? Status() : systemError("write", path);
}

Status AtomicFile::commit() {
  if (direct) {
    return {};
  }
  if (staging.empty()) {
    std::string self = fmt::format("/proc/self/fd/{}", file.get());
    auto nameIt = [&](const fs::path &name) {
      return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(),
                    AT_SYMLINK_FOLLOW) == 0;
    };
    if (nameIt(path)) {
      return {};
    }
    // Only rename() can replace a file.
    staging = stagingName(path);
    if (!nameIt(staging)) {
      return systemError("write", path);
    }
  }
  if (rename(staging.c_str(), path.c_str()) != 0) {
    return systemError("write", path);
  }
  staging.clear();
  return {};
}

Status writeFile(const fs::path &path, Bytes contents, Links links) {
  TW_TRY_VALUE(file, AtomicFile::create(path, links));
  TW_TRY(file.append(contents));
  return file.commit();
}

Status createDirectories(const fs::path &path) {
  std::error_code error;
  fs::create_directories(path, error);
  errno = error.value();
  return error ? systemError("create the folder", path) : Status();
}

fs::path environmentPath(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

fs::path systemTemporaryDirectory() {
  fs::path path = environmentPath("TMPDIR");
  return path.empty() ? "/tmp" : path;
}

Result<TemporaryDirectory> TemporaryDirectory::create(const fs::path &parent) {
  std::error_code ignored;
  std::string name = fs::absolute(parent / "tilewright-XXXXXX", ignored);
  if (!mkdtemp(name.data())) {
    return systemError("create a folder in", parent);
  }
  return TemporaryDirectory(name);
}

TemporaryDirectory::~TemporaryDirectory() {
  if (!folder.empty()) {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }
}

} // namespace tilewright
