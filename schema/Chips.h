// The chips that the compiler assumes and the simulator models, and the
// stored form of a system descriptor.
#pragma once

#include "schema/Container.h"
#include "schema/system_generated.h"

#include <string_view>
#include <vector>

namespace tilewright {

/// The name that options and messages use: `wormhole_b0` or `blackhole`.
std::string_view archName(fb::Arch arch);
std::optional<fb::Arch> parseArch(std::string_view name);

/// An n150 or a p150, as Metalium 0.59 presents it.
fb::ChipDescT builtinChip(fb::Arch arch);

/// Returns what is impossible about a chip, or an empty string.
std::string checkChip(const fb::ChipDescT &chip);

/// The bytes of a .ttsys file that describes one chip.
std::vector<std::byte> writeSystemDesc(const fb::ChipDescT &chip);

/// The first chip of a .ttsys file, checked.
std::optional<fb::ChipDescT> readSystemDesc(Bytes file, std::string &error);

} // namespace tilewright
