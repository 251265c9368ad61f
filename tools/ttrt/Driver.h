#pragma once

#include "tools/ttrt/Options.h"

namespace tilewright::ttrt {

/// Carries out the subcommand on every file, and writes the result file.
ExitStatus runSubcommand(const Options &options);

} // namespace tilewright::ttrt
