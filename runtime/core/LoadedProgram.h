// What a program holds between runs. Not part of the public interface.
#pragma once

#include "runtime/core/CpuLibrary.h"
#include "runtime/core/KernelFiles.h"
#include "runtime/core/Program.h"

#include <mutex>
#include <unordered_map>

namespace tilewright {

struct SharedDevice {
  /// Guards the device and every program loaded on it.
  std::mutex mutex;
  std::unique_ptr<Device> device;
  DebugEnvironment debug;
  std::vector<LoadedProgram *> programs;
};

/// Host tensors, by value index.
using HostValues = std::unordered_map<uint32_t, Tensor>;

struct LoadedProgram {
  LoadedProgram(std::shared_ptr<SharedDevice> shared, Binary binary,
                size_t index);
  ~LoadedProgram();

  Status prepare();
  std::string context() const { return "program @" + program.name; }
  DeviceBuffer placed(uint32_t buffer) const;

  std::shared_ptr<SharedDevice> shared;
  Binary binary;
  const fb::ProgramT &program;
  DispatchNames dispatchNames;

  /// Programs take turns in a transient arena at the bottom of each DRAM bank,
  /// and each has a persistent arena of its own near the top.
  uint64_t transientBase = 0;
  uint64_t transientEnd = 0;
  uint64_t persistentBase = 0;

  std::vector<std::unique_ptr<CpuLibrary>> libraries;
  std::unordered_map<const fb::CommandT *, CpuLibrary::Function> functions;
  std::unordered_map<const fb::CommandT *, std::unique_ptr<PreparedLaunch>>
      launches;

  /// The identities of the inputs from which `init` last ran, if its results
  /// are still there, and those results that are on the host.
  std::optional<std::vector<uint64_t>> initializedFrom;
  HostValues initResults;

  DeviceCounters compilation;
  RunStatistics statistics;

private:
  Status reserveArenas();
  Status loadCpuCode();
  Status compileKernels();
  Result<Launch> resolve(const fb::CommandT &command) const;
};

} // namespace tilewright
