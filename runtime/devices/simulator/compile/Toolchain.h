// The host's compiler and symboliser.
#pragma once

#include "runtime/support/Files.h"

#include <vector>

namespace tilewright::sim {

class Toolchain {
public:
  /// With `forDebugger`, code is unoptimised and has full debug information.
  static Result<Toolchain> find(bool forDebugger);

  /// Changes whenever the same source might give other code.
  const std::string &identity() const { return fingerprint; }

  /// Builds a shared library. A Kernel error holds the compiler's messages.
  Status build(const std::string &source, const std::filesystem::path &includes,
               const std::filesystem::path &library) const;

private:
  std::vector<std::string> command;
  std::string fingerprint;
};

} // namespace tilewright::sim
