// The generations of the vendor's kernel API. Each is a folder of generations/,
// whose headers wrap the machine's interface, and a row of the table here.
#pragma once

#include "schema/program_generated.h"

#include <span>
#include <string_view>

namespace tilewright::sim {

struct KernelHeader {
  std::string_view path;
  std::string_view text;
};

struct Generation {
  /// What the firmware does for one kind of kernel.
  struct Firmware {
    /// The header that the kernel has without including it.
    std::string_view prelude;
    std::string_view entry;
  };

  std::span<const KernelHeader> headers;
  Firmware dataMovement;
  Firmware compute;
};

const Generation &generationOf(fb::KernelApi api);

/// The machine's interface and sfpi, which every generation includes.
std::span<const KernelHeader> machineHeaders();

} // namespace tilewright::sim
