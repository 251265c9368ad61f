#include "runtime/devices/simulator/sfpu/HostHeader.h"

#include <algorithm>

namespace tilewright::sim {
namespace {

struct LibraryFile {
  std::string_view path;
  std::string_view text;
};

constexpr LibraryFile kLibrary[] = {
#include "SfpuLibrary.inc"
};

bool holdsOurLibrary(std::span<const SupportHeader> headers) {
  return std::ranges::all_of(kLibrary, [&](const LibraryFile &file) {
    return std::ranges::any_of(headers, [&](const SupportHeader &header) {
      return header.path == file.path && header.text == file.text;
    });
  });
}

} // namespace

std::string_view hostHeaderText(const SupportHeader &header,
                                std::span<const SupportHeader> all) {
  if (header.path == "tilewright/sfpu/run.h" && holdsOurLibrary(all)) {
    return "#include \"tilewright/sim/precompiled_sfpu.h\"\n";
  }
  return header.text;
}

} // namespace tilewright::sim
