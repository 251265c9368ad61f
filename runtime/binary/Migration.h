// The only code that knows of older formats.
#pragma once

#include "schema/program_generated.h"

namespace tilewright {

/// Restates a binary of a format `version` in the newest one. It has not been
/// validated yet, and what is wrong with it is left for validation to find.
void migrate(fb::BinaryT &binary, uint32_t version);

/// The fb::KernelSource::body_offset of a generated kernel that has none.
uint32_t findBodyOffset(std::string_view text);

} // namespace tilewright
