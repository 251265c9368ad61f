// Lets kernels call the runtime's precompiled copy of the SFPU library.
#pragma once

#include "runtime/devices/Device.h"

#include <string_view>

namespace tilewright::sim {

/// The text to compile in place of `header`, which is one of `all`. That is its
/// own, unless it belongs to the very library that the runtime was built with.
std::string_view hostHeaderText(const SupportHeader &header,
                                std::span<const SupportHeader> all);

} // namespace tilewright::sim
