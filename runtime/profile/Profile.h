// The modelled device time of runs.
#pragma once

#include "runtime/devices/simulator/perf/Estimate.h"
#include "runtime/execution/LoadedProgram.h"

namespace tilewright {

constexpr double toMicroseconds(double cycles) {
  return cycles / perf::kClockHz * 1e6;
}

struct DispatchProfile {
  const fb::CommandT *command;
  /// In cycles, from the program's first dispatch.
  double start;
  perf::LaunchEstimate estimate;
  MemoryUse memory;
  /// For each kernel, the number of the text that ran, which may be an edit.
  std::vector<size_t> texts;
};

/// Covers the dispatches of one run, back to back: neither the initializers,
/// which run once, nor anything that the host does.
struct ProgramProfile {
  std::string file;
  CheckedBinary binary;
  const fb::ProgramT *program;
  std::vector<DispatchProfile> dispatches = {};
  double cycles = 0;
  /// Each distinct text of a kernel, and its number.
  std::map<std::string, size_t> kernelTexts = {};

  uint64_t hostToDeviceBytes = 0;
  uint64_t deviceToHostBytes = 0;

  /// Call it after each step of a run that wants traces.
  Status add(const RunStep &step);

  /// The share of the whole grid's matrix units that tile products use.
  double matmulUtilisation(const DispatchProfile &dispatch) const;
  /// The least cycles for a dispatch's DRAM traffic, or for its products and
  /// SFPU functions on the whole grid, whichever are more.
  double roofline(const DispatchProfile &dispatch) const;
};

/// Fails unless the cost model covers a device.
Status checkModelled(const Device &device);

using Profiles = std::vector<std::shared_ptr<const ProgramProfile>>;

/// As in `matmul, add, relu`.
std::string opNames(const fb::CommandT &command);

/// The op that a dispatch is mostly about. Null for hand-written kernels.
const fb::SourceOpT *mainOp(const fb::CommandT &command);

/// The cycles of all the runs' dispatches, by the name in the location of each
/// one's main op. A front end names an op after its module.
std::map<std::string, double> cyclesByModule(const Profiles &profiles);

/// The slowest dispatches, for the terminal.
std::string formatProfile(const ProgramProfile &profile);

/// Chrome's trace format, which Perfetto opens.
std::string toPerfettoTrace(const Profiles &profiles);

/// One page that needs no other file.
std::string toHtmlReport(const Profiles &profiles);

} // namespace tilewright
