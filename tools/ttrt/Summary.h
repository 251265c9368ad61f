#pragma once

#include "tools/ttrt/Report.h"

namespace tilewright::ttrt {

/// A few lines for a person: what ran, what it took, and what came out.
std::string formatSummary(const ProgramReport &report, std::string_view device,
                          const std::vector<Tensor> &outputs);

} // namespace tilewright::ttrt
