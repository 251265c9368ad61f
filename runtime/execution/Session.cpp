#include "runtime/execution/Session.h"

#include "runtime/execution/LoadedProgram.h"

#include <unistd.h>

namespace tilewright {

SharedDevice::SharedDevice(std::unique_ptr<Device> device,
                           DebugEnvironment debug)
    : device(std::move(device)), debug(std::move(debug)), process(getpid()) {}

SharedDevice::~SharedDevice() {
  // Closing it would wait for the parent's threads, or end the parent's worker.
  if (isInherited()) {
    std::ignore = device.release();
  }
}

bool SharedDevice::isInherited() const { return getpid() != process; }

Result<std::unique_lock<std::mutex>> SharedDevice::takeTurn() {
  if (isInherited()) {
    return Status(ErrorKind::Device,
                  "the device was opened before this process was forked; load "
                  "the program again in this process");
  }
  return std::unique_lock(mutex);
}

void SharedDevice::forgetAllParameters() {
  for (LoadedProgram *program : programs) {
    program->initializedFrom.reset();
  }
}

} // namespace tilewright
