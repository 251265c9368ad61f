#pragma once

#include "runtime/support/Status.h"
#include "schema/system_generated.h"

namespace tilewright {

/// Fails, naming each difference, unless code for `wanted` runs on `actual`.
/// Code for part of a chip's grid does.
Status checkChipMatches(const fb::ChipDescT &wanted,
                        const fb::ChipDescT &actual);

} // namespace tilewright
