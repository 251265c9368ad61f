#pragma once

#include "runtime/support/Files.h"

namespace tilewright::ttrt {

/// The artifact folder. It may be any folder of the user's, so a list in it
/// records what ttrt wrote, and cleaning removes only that.
class Artifacts {
public:
  explicit Artifacts(std::filesystem::path root) : root(std::move(root)) {}

  /// Lists a file, makes its folder, and returns the path to write it to.
  Result<std::filesystem::path> add(const std::filesystem::path &name) const;

  Status write(const std::filesystem::path &name, Bytes contents) const;
  Status clean() const;

private:
  std::filesystem::path root;
};

} // namespace tilewright::ttrt
