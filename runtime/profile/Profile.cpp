#include "runtime/profile/Profile.h"

#include "runtime/devices/Trace.h"
#include "runtime/support/Text.h"
#include "schema/Chips.h"

#include <algorithm>
#include <ranges>

namespace tilewright {

double
ProgramProfile::matmulUtilisation(const DispatchProfile &dispatch) const {
  const fb::ChipDescT &chip = binary.chip();
  return dispatch.estimate.matmulCycles /
         (dispatch.estimate.cycles * chip.grid_rows * chip.grid_cols);
}

double ProgramProfile::roofline(const DispatchProfile &dispatch) const {
  const perf::LaunchEstimate &estimate = dispatch.estimate;
  const fb::ChipDescT &chip = binary.chip();
  return std::max(estimate.dramCycles,
                  (estimate.matmulCycles + estimate.sfpuCycles) /
                      (chip.grid_rows * chip.grid_cols));
}

Status checkModelled(const Device &device) {
  if (fb::Arch arch = device.chip().arch; arch != fb::Arch::WormholeB0) {
    return makeError(ErrorKind::Unsupported,
                     "the cost model covers {}, but not {}",
                     archName(fb::Arch::WormholeB0), archName(arch));
  }
  return device.canTrace()
             ? Status()
             : Status(ErrorKind::Unsupported,
                      "the cost model needs the simulator's events");
}

Status ProgramProfile::add(const RunStep &step) {
  if (!step.trace || step.isInInitializer) {
    return {};
  }
  const Launch &launch = step.loaded.launches.at(&step.command)->launch;
  TW_TRY_VALUE(estimate, perf::estimate(launch, *step.trace));
  std::vector<size_t> texts;
  for (const KernelLaunch &kernel : launch.kernels) {
    texts.push_back(
        kernelTexts.try_emplace(kernel.code.text, kernelTexts.size())
            .first->second);
  }
  dispatches.push_back(
      {&step.command, cycles, std::move(estimate), step.memory, texts});
  cycles += dispatches.back().estimate.cycles;
  return {};
}

std::string opNames(const fb::CommandT &command) {
  std::string names;
  for (const auto &op : command.source_ops) {
    names +=
        (names.empty() ? "" : ", ") + op->name.substr(op->name.find('.') + 1);
  }
  return names.empty() ? "kernels" : names;
}

const fb::SourceOpT *mainOp(const fb::CommandT &command) {
  if (command.source_ops.empty()) {
    return nullptr;
  }
  // A product or a norm draws its neighbours into its dispatch.
  auto rank = [](const auto &op) {
    constexpr std::array kMainWords = {"pool",   "softmax",  "norm",
                                       "matmul", "linear",   "dot_",
                                       "conv",   "attention"};
    return std::ranges::any_of(kMainWords, [&](const char *word) {
      return op->name.find(word) != std::string::npos;
    });
  };
  return std::ranges::max_element(command.source_ops | std::views::reverse, {},
                                  rank)
      ->get();
}

static std::string moduleOf(const fb::CommandT &command) {
  const fb::SourceOpT *op = mainOp(command);
  const std::string location = op ? op->location : "";
  // As in `name (model.py:3:0)`.
  const size_t end = location.find(" (");
  return end == std::string::npos ? "" : location.substr(0, end);
}

std::map<std::string, double> cyclesByModule(const Profiles &profiles) {
  std::map<std::string, double> cycles;
  for (const auto &profile : profiles) {
    for (const DispatchProfile &dispatch : profile->dispatches) {
      cycles[moduleOf(*dispatch.command)] += dispatch.estimate.cycles;
    }
  }
  return cycles;
}

std::string formatProfile(const ProgramProfile &profile) {
  constexpr size_t kMostRows = 20;
  constexpr size_t kWidestOps = 44;
  constexpr std::string_view kRow =
      "  {:>11}  {:>6}  {:<8}  {:>5}  {:>11}  {:<7} {}\n";

  size_t once = 0;
  for (const auto &initializer : profile.program->initializers) {
    for (const auto &command : initializer->body->commands) {
      once += command->action.AsDispatch() != nullptr;
    }
  }
  std::string text =
      fmt::format("@{}: {:.1f} us of modelled device time in {}, without the "
                  "host's work{}\n",
                  profile.program->name, toMicroseconds(profile.cycles),
                  plural(profile.dispatches.size(), "dispatch"),
                  once == 0 ? ""
                            : fmt::format(" or the {} on parameters alone",
                                          plural(once, "dispatch")));
  if (profile.dispatches.empty()) {
    return text;
  }
  std::multimap<double, const DispatchProfile *, std::greater<>> byTime;
  for (const DispatchProfile &dispatch : profile.dispatches) {
    byTime.emplace(dispatch.estimate.cycles, &dispatch);
  }
  text += fmt::format(kRow, "modelled us", "share", "bound by", "cores",
                      "matmul peak", "value", "ops");
  auto percent = [](double share) {
    return fmt::format("{:.1f}%", 100 * share);
  };
  size_t shown = 0;
  for (const auto &[cycles, dispatch] : byTime) {
    if (shown++ == kMostRows) {
      return text + fmt::format("  and {} more; --report has them all\n",
                                byTime.size() - kMostRows);
    }
    const fb::CommandT &command = *dispatch->command;
    std::string ops = opNames(command);
    if (ops.size() > kWidestOps) {
      ops = ops.substr(0, ops.rfind(',', kWidestOps)) + ", ...";
    }
    if (!command.source_ops.empty() &&
        !command.source_ops.back()->location.empty()) {
      ops += " at " + command.source_ops.back()->location;
    }
    double utilisation = profile.matmulUtilisation(*dispatch);
    text +=
        fmt::format(kRow, fmt::format("{:.1f}", toMicroseconds(cycles)),
                    percent(cycles / profile.cycles),
                    dispatch->estimate.bound(), dispatch->estimate.cores.size(),
                    utilisation > 0 ? percent(utilisation) : "",
                    commandName(*profile.program, command), ops);
  }
  return text;
}

} // namespace tilewright
