// Compiled kernels or programs on disk. An entry is a file and its checksum,
// named by a key; keys that were stored together are hard links to one file.
// Entries appear whole, so processes need no lock to share a cache.
#pragma once

#include "runtime/support/Files.h"

#include <set>

namespace tilewright {

/// A 128-bit hash in hexadecimal.
std::string hashText(std::string_view text);

class FileCache {
public:
  /// Falls back on a temporary folder where the user's cache is not usable.
  static Result<FileCache> open(std::string_view name, std::string_view suffix);

  const std::filesystem::path &folder() const { return root; }
  /// Why nothing will be kept, or an empty string.
  const std::string &problem() const { return whyTemporary; }

  /// The entry for a key, unless it is absent or damaged.
  std::optional<std::filesystem::path> find(const std::string &key);

  /// The same entry's contents, without the checksum.
  std::optional<std::string> read(const std::string &key);

  /// Links a file, which is on the same file system, in under each key.
  Status store(const std::filesystem::path &file,
               std::span<const std::string> keys) const;

  /// Removes the entries unused for longest, if there is too much.
  void trim() const;

private:
  std::filesystem::path root;
  std::string suffix;
  std::optional<TemporaryDirectory> temporary;
  std::string whyTemporary;
  /// The files that were found sound, by inode and size.
  std::set<std::pair<uint64_t, uint64_t>> verified;
};

} // namespace tilewright
