// The runtime's entry point: open a device, load programs on it, and run them.
#pragma once

#include "runtime/core/Binary.h"
#include "runtime/core/Device.h"
#include "runtime/core/Program.h"

namespace tilewright {

enum class Backend { Simulator, Metalium };

/// A device, shared by the programs loaded on it, each of which keeps it open.
/// Calls from several threads take turns.
class Executor {
public:
  static Result<Executor> open(Backend backend = Backend::Simulator,
                               const DeviceOptions &options = {});

  /// With no device, it runs programs that use the CPU alone.
  explicit Executor(std::unique_ptr<Device> device = nullptr,
                    DebugEnvironment debug = {});

  /// Null where there is no device.
  const fb::ChipDescT *chip() const;

  /// Checks the chip, reserves DRAM, and compiles the program's kernels.
  Result<Program> load(const Binary &binary, size_t programIndex = 0);

private:
  std::shared_ptr<SharedDevice> shared;
};

} // namespace tilewright
