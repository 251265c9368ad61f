#pragma once

#include "runtime/execution/Run.h"

namespace tilewright {

/// Adds RunOptions::checkFinite to what an observer does.
void watchForNonFinite(Observer &observer);

} // namespace tilewright
