// What a program holds between runs.
#pragma once

#include "runtime/execution/CpuLibrary.h"
#include "runtime/execution/KernelFiles.h"
#include "runtime/execution/Run.h"
#include "runtime/execution/Session.h"

#include <map>
#include <unordered_map>

namespace tilewright {

/// Host tensors, by value index.
using HostValues = std::unordered_map<uint32_t, Tensor>;

struct LoadedProgram {
  /// Checks the chip, reserves DRAM, and compiles the program's kernels.
  /// `debug` takes the place of the device's.
  static Result<std::unique_ptr<LoadedProgram>>
  load(std::shared_ptr<SharedDevice> shared, const CheckedBinary &binary,
       size_t index = 0, const DebugEnvironment *debug = nullptr);
  ~LoadedProgram();

  /// These wait for their turn on the device.
  Result<std::vector<Tensor>> run(std::span<const Tensor> inputs,
                                  const Observer &observer = {});
  RunStatistics lastStatistics() const;
  /// Makes the next run redo the work that depends on parameters alone.
  void forgetParameters();

  std::string context() const { return "program @" + program.name; }
  DeviceBuffer placed(uint32_t buffer) const;

  std::shared_ptr<SharedDevice> shared;
  CheckedBinary binary;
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

  /// What loading compiled, as the cache lacked it.
  uint64_t kernelsCompiled = 0;
  double kernelCompileSeconds = 0;

  RunStatistics statistics;
  /// What the last run made of the inputs that it updates, by their position.
  std::map<size_t, Tensor> updatedInputs;

private:
  LoadedProgram(std::shared_ptr<SharedDevice> shared, CheckedBinary binary,
                size_t index);

  Status prepare(const DebugEnvironment &debug);
  Status reserveArenas();
  Status loadCpuCode();
  Status compileKernels(const DebugEnvironment &debug);
  Result<Launch> resolve(const fb::CommandT &command,
                         const DebugEnvironment &debug) const;
};

} // namespace tilewright
