// The modelled device time of the programs that `ttrt perf` has run.
#pragma once

#include "runtime/binary/Commands.h"
#include "runtime/execution/LoadedProgram.h"
#include "runtime/binary/Memory.h"
#include "runtime/devices/simulator/perf/Estimate.h"

namespace tilewright::ttrt {

constexpr double toMicroseconds(double cycles) {
  return cycles / perf::kClockHz * 1e6;
}

struct DispatchProfile {
  const fb::CommandT *command;
  /// In cycles, from the program's first dispatch.
  double start;
  perf::LaunchEstimate estimate;
  /// For each kernel, the number of the text that ran, which may be an edit.
  std::vector<size_t> texts;
};

/// Covers the dispatches of `main`, back to back: neither the work on
/// parameters, which is done once, nor anything that the host does.
struct ProgramProfile {
  std::string file;
  CheckedBinary binary;
  const fb::ProgramT *program;
  std::vector<DispatchProfile> dispatches = {};
  double cycles = 0;
  /// Each distinct text of a kernel, and its number.
  std::map<std::string, size_t> kernelTexts = {};

  /// The share of the whole grid's matrix units that tile products use.
  double matmulUtilisation(const DispatchProfile &dispatch) const;
};

class Profiler {
public:
  Profiler();
  ~Profiler();

  /// Makes a simulator report to this, or says why it cannot be modelled.
  Status attach(DeviceOptions &options);

  /// Returns what to call after each step of one run of a program.
  std::function<Status(const Step &)> begin(const std::string &file,
                                            const CheckedBinary &binary,
                                            const fb::ProgramT &program);

  /// Keeps that run's profile. One of a run that failed is never shown.
  const ProgramProfile &finish();
  const ProgramProfile &last() const { return profiles.back(); }

  /// Writes whichever files are named, if any program has finished.
  Status write(const std::string &reportFile,
               const std::string &traceFile) const;

private:
  const Launch *lastLaunch = nullptr;
  std::unique_ptr<LaunchTrace> lastTrace;
  std::optional<ProgramProfile> running;
  std::vector<ProgramProfile> profiles;
};

/// As in `matmul, add, relu`.
std::string opNames(const fb::CommandT &command);

/// The slowest dispatches, for the terminal.
std::string formatProfile(const ProgramProfile &profile);

/// Chrome's trace format, which Perfetto opens.
std::string toPerfettoTrace(std::span<const ProgramProfile> profiles);

/// One page that needs no other file.
std::string toHtmlReport(std::span<const ProgramProfile> profiles);

} // namespace tilewright::ttrt
