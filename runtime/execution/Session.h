#pragma once

#include "runtime/devices/Device.h"
#include "runtime/public/Executor.h"

#include <sys/types.h>

#include <mutex>

namespace tilewright {

struct LoadedProgram;

constexpr unsigned kMaxThreads = 1024;
constexpr double kMaxTimeoutSeconds = 1e9;

/// A device, and the programs that are loaded on it.
struct SharedDevice {
  static Result<std::shared_ptr<SharedDevice>>
  open(Backend backend, const DeviceOptions &options);

  /// As `open`, but all who ask for Metalium get the same device, since a
  /// process has one card. Each passes its own `debug` to what it loads.
  static Result<std::shared_ptr<SharedDevice>>
  share(Backend backend, const DeviceOptions &options);

  /// With no device, it runs programs that use the CPU alone.
  explicit SharedDevice(std::unique_ptr<Device> device = nullptr,
                        DebugEnvironment debug = {});
  ~SharedDevice();

  /// A forked child has the device's memory, but none of its threads.
  bool isInherited() const;

  /// Waits until no other thread uses the device or any of its programs.
  Result<std::unique_lock<std::mutex>> takeTurn();

  /// Records that device memory no longer holds what programs left there.
  void forgetAllParameters();

  std::unique_ptr<Device> device;
  DebugEnvironment debug;
  std::vector<LoadedProgram *> programs;

private:
  std::mutex mutex;
  pid_t process;
};

} // namespace tilewright
