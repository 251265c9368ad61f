// Compiled kernels on disk. An entry is a shared library and a checksum, named
// by one kernel's key; kernels that were compiled together are hard links to
// one file. Entries appear whole, so processes need no lock to share the cache.
#pragma once

#include "runtime/support/Files.h"

#include <set>

namespace tilewright::sim {

/// A 128-bit hash in hexadecimal.
std::string hashText(std::string_view text);

class KernelCache {
public:
  /// Falls back on a temporary folder where the user's cache is not usable.
  static Result<KernelCache> open();

  const std::filesystem::path &folder() const { return root; }
  /// Why nothing will be kept, or an empty string.
  const std::string &problem() const { return whyTemporary; }

  /// The entry for a key, unless it is absent or damaged.
  std::optional<std::filesystem::path> find(const std::string &key);

  /// Links a library, which is on the same file system, in under each key.
  Status store(const std::filesystem::path &library,
               std::span<const std::string> keys) const;

  /// Removes the entries unused for longest, if there is too much.
  void trim() const;

private:
  std::filesystem::path root;
  std::optional<TemporaryDirectory> temporary;
  std::string whyTemporary;
  /// The files that were found sound, by inode and size.
  std::set<std::pair<uint64_t, uint64_t>> verified;
};

} // namespace tilewright::sim
