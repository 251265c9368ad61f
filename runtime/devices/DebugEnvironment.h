#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace tilewright {

/// A logical worker core: x is its column and y its row.
struct CoreCoord {
  uint32_t x = 0;
  uint32_t y = 0;
  auto operator<=>(const CoreCoord &) const = default;
};

/// Every debugging switch, for programs and both back ends. By default
/// nothing is written.
struct DebugEnvironment {
  /// Write each kernel to `kernelSourceDir`, or run the files found there.
  bool dumpKernels = false;
  bool loadKernels = false;
  std::filesystem::path kernelSourceDir;
  /// Compile kernels unoptimised and with full debug information.
  bool gdb = false;
  /// The longest that one dispatch, or one loop, may run.
  std::optional<double> timeoutSeconds;
  /// The cores whose DPRINT output is shown. Empty means all.
  std::vector<CoreCoord> dprintCores;
  /// Receive one line of DPRINT output, and one warning or note. Unset, they
  /// go to standard output and standard error.
  std::function<void(std::string_view)> print;
  std::function<void(std::string_view)> note;
};

} // namespace tilewright
