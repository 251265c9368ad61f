#include "runtime/core/Device.h"

namespace tilewright {

Result<std::unique_ptr<Device>> openMetalium(const DeviceOptions &options) {
  return makeError(ErrorKind::Device, "the Metalium back end is not set up. "
                                      "Run scripts/setup-metalium");
}

} // namespace tilewright
