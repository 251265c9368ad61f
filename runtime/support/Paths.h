// Where the runtime finds its caches, its own files and other programs.
#pragma once

#include "runtime/support/Status.h"

#include <filesystem>

namespace tilewright {

/// Tilewright's folder in the user's XDG cache, unless there is no home.
std::optional<std::filesystem::path> userCacheDirectory();

/// The folder `name` of $TILEWRIGHT_CACHE_DIR, or of userCacheDirectory(). It
/// is created if need be, and only this user can reach it.
Result<std::filesystem::path> cacheDirectory(std::string_view name);

/// The folder that holds the runtime library: <prefix>/lib or <build>/lib.
std::filesystem::path libraryDirectory();

/// One of our own programs, in the `bin` beside libraryDirectory() or on PATH.
Result<std::filesystem::path> findTool(std::string_view name);

/// The first program of that name on PATH.
std::optional<std::filesystem::path> findOnPath(std::string_view name);

} // namespace tilewright
