// Quantities in messages.
#pragma once

#include <cstdint>
#include <string>

namespace tilewright {

/// As in `1.5 MiB`.
std::string formatBytes(uint64_t bytes);

/// As in `1 dispatch` and `2 dispatches`.
std::string plural(size_t count, std::string_view noun);

} // namespace tilewright
