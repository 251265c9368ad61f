// The one place where the core names its back ends.

#include "runtime/core/Executor.h"

namespace tilewright {

Result<Executor> Executor::open(Backend backend, const DeviceOptions &options) {
  TW_TRY_VALUE(device, backend == Backend::Simulator ? openSimulator(options)
                                                     : openMetalium(options));
  return Executor(std::move(device), options.debug);
}

} // namespace tilewright
