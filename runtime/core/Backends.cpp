// The one place where the core names its back ends.

#include "runtime/core/Executor.h"

namespace tilewright {

[[gnu::weak]] Result<std::unique_ptr<Device>>
openSimulator(const DeviceOptions &options) {
  return Status(ErrorKind::Device, "this build has no simulator");
}

Result<Executor> Executor::open(Backend backend, const DeviceOptions &options) {
  TW_TRY_VALUE(device, backend == Backend::Simulator ? openSimulator(options)
                                                     : openMetalium(options));
  return Executor(std::move(device), options.debug);
}

} // namespace tilewright
