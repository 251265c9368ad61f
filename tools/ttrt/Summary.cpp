#include "tools/ttrt/Summary.h"

#include "runtime/public/Checks.h"
#include "tools/ttrt/Console.h"

#include <algorithm>

namespace tilewright::ttrt {
namespace {

std::string formatOutput(size_t index, const Tensor &tensor) {
  // A small result is shown whole, and a large one by its range.
  constexpr size_t kWhole = 10;
  constexpr size_t kPreview = 4;
  size_t shown = tensor.size() <= kWhole ? tensor.size() : kPreview;
  std::string text = fmt::format("  output {}: {} [", index,
                                 formatType(tensor.type(), tensor.shape()));
  for (size_t i = 0; i < shown; ++i) {
    text += (i ? ", " : "") + formatElement(tensor, i);
  }
  if (shown == tensor.size()) {
    return text + "]\n";
  }
  TensorSummary summary = summarize(tensor);
  text += ", ...]";
  if (summary.nonFinite < tensor.size()) {
    text += fmt::format(" min {:.4g}, max {:.4g}, mean {:.4g}", summary.min,
                        summary.max, summary.mean);
  }
  if (summary.nonFinite > 0) {
    text += fmt::format(" ({} NaN or infinite)", summary.nonFinite);
  }
  return text + "\n";
}

std::string formatMemory(const ProgramReport &report) {
  constexpr std::string_view kRow = "  {:>10}  {:>11}  {}\n";
  std::string text = fmt::format(kRow, "DRAM", "L1 per core", "during");
  for (const auto &[step, dramBytes, l1Bytes] : report.memory) {
    text +=
        fmt::format(kRow, formatBytes(dramBytes), formatBytes(l1Bytes), step);
  }
  return text;
}

} // namespace

std::string formatSummary(const ProgramReport &report, std::string_view device,
                          const std::vector<Tensor> &outputs) {
  const RunStatistics &first = report.firstLoop;
  std::string text = fmt::format("@{} ran on {} in {:.3g} s", report.name,
                                 device, std::ranges::min(report.runSeconds));
  if (report.runSeconds.size() > 1) {
    text += fmt::format(" (the best of {} loops)", report.runSeconds.size());
  }
  if (first.kernelsCompiled > 0) {
    text += fmt::format(", after {:.2f} s to compile {}",
                        first.kernelCompileSeconds,
                        plural(first.kernelsCompiled, "kernel"));
  }
  text += "\n  " + plural(first.dispatches, "dispatch");
  if (first.dispatches > 0) {
    text += " on up to " + plural(first.coresUsed, "core");
  }
  text += fmt::format(", {}; at most {} of DRAM and {} of a core's L1\n",
                      plural(first.cpuOps.size(), "CPU op"),
                      formatBytes(first.dramPeakBytes),
                      formatBytes(first.l1PeakBytes));
  if (!report.memory.empty()) {
    text += formatMemory(report);
  }
  constexpr size_t kMostOutputs = 8;
  for (size_t i = 0; i < std::min(outputs.size(), kMostOutputs); ++i) {
    text += formatOutput(i, outputs[i]);
  }
  if (outputs.size() > kMostOutputs) {
    text += fmt::format("  and {} more\n", outputs.size() - kMostOutputs);
  }
  return text;
}

} // namespace tilewright::ttrt
