#pragma once

#include "runtime/devices/Device.h"

namespace tilewright::sim {

/// Refuses what Metalium's host API would, before anything is compiled.
Status checkLaunch(const Launch &launch, const fb::ChipDescT &chip);

} // namespace tilewright::sim
