// Everything that ttrt writes as JSON. The library is slow to compile, so one
// file uses it.
#pragma once

#include "tools/ttrt/Options.h"
#include "tools/ttrt/Report.h"

namespace tilewright::ttrt {

std::string resultsToJson(const Options &options,
                          const std::vector<FileReport> &reports);

std::string chipToJson(const fb::ChipDescT &chip);
std::string versionToJson(const CheckedBinary &binary);
std::string inputsToJson(const CheckedBinary &binary);
std::string outputsToJson(const CheckedBinary &binary);
std::string opStatsToJson(const CheckedBinary &binary);

} // namespace tilewright::ttrt
