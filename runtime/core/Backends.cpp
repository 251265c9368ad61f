// The one place where the core names its back ends.

#include "runtime/core/SharedDevice.h"

namespace tilewright {

Result<std::shared_ptr<SharedDevice>>
SharedDevice::open(Backend backend, const DeviceOptions &options) {
  if (options.threads > kMaxThreads) {
    return makeError(ErrorKind::InvalidInput,
                     "{} threads are too many; the most is {}", options.threads,
                     kMaxThreads);
  }
  if (double seconds = options.debug.timeoutSeconds.value_or(1);
      !(seconds > 0 && seconds <= kMaxTimeoutSeconds)) {
    return makeError(ErrorKind::InvalidInput,
                     "the timeout must be above 0 and at most {} s, not {}",
                     kMaxTimeoutSeconds, seconds);
  }
  TW_TRY_VALUE(device, backend == Backend::Simulator ? openSimulator(options)
                                                     : openMetalium(options));
  return std::make_shared<SharedDevice>(std::move(device), options.debug);
}

} // namespace tilewright
