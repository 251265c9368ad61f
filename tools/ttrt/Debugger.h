#pragma once

#include "runtime/support/Status.h"

namespace tilewright::ttrt {

/// Replaces this process with gdb running the same command. Returns success
/// only if a debugger is already attached.
Status enterDebugger(int argc, char **argv);

} // namespace tilewright::ttrt
