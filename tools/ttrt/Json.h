// The result file.
#pragma once

#include "tools/ttrt/Options.h"
#include "tools/ttrt/Report.h"

namespace tilewright::ttrt {

std::string resultsToJson(const Options &options,
                          const std::vector<FileReport> &reports);

} // namespace tilewright::ttrt
