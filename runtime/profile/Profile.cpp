#include "runtime/profile/Profile.h"

#include "runtime/devices/Trace.h"
#include "schema/Chips.h"
#include "tools/ttrt/Console.h"

#include <algorithm>
#include <set>

namespace tilewright::ttrt {

double
ProgramProfile::matmulUtilisation(const DispatchProfile &dispatch) const {
  const fb::ChipDescT &chip = binary.chip();
  return dispatch.estimate.matmulCycles /
         (dispatch.estimate.cycles * chip.grid_rows * chip.grid_cols);
}

Profiler::Profiler() = default;
Profiler::~Profiler() = default;

Status Profiler::attach(DeviceOptions &options) {
  if (options.arch != fb::Arch::WormholeB0) {
    return makeError(ErrorKind::Unsupported,
                     "the cost model covers {}, but not {}",
                     archName(fb::Arch::WormholeB0), archName(options.arch));
  }
  options.trace = [this](const Launch &launch, LaunchTrace &&trace) {
    lastLaunch = &launch;
    lastTrace = std::make_unique<LaunchTrace>(std::move(trace));
  };
  return {};
}

std::function<Status(const Step &)>
Profiler::begin(const std::string &file, const CheckedBinary &binary,
                const fb::ProgramT &program) {
  running = {file, binary, &program};
  std::set<const fb::CommandT *> main;
  for (const auto &command : program.main) {
    main.insert(command.get());
  }
  return [this, main = std::move(main)](const Step &step) -> Status {
    std::unique_ptr<LaunchTrace> trace = std::move(lastTrace);
    if (step.command.action.AsDispatch() && main.contains(&step.command)) {
      TW_TRY_VALUE(estimate, perf::estimate(*lastLaunch, *trace));
      ProgramProfile &profile = *running;
      std::vector<size_t> texts;
      for (const KernelLaunch &kernel : lastLaunch->kernels) {
        auto &known = profile.kernelTexts;
        texts.push_back(
            known.try_emplace(kernel.code.text, known.size()).first->second);
      }
      profile.dispatches.push_back(
          {&step.command, profile.cycles, std::move(estimate), texts});
      profile.cycles += profile.dispatches.back().estimate.cycles;
    }
    return {};
  };
}

const ProgramProfile &Profiler::finish() {
  return profiles.emplace_back(std::move(*running));
}

Status Profiler::write(const std::string &reportFile,
                       const std::string &traceFile) const {
  if (!profiles.empty() && !reportFile.empty()) {
    TW_TRY(writeFile(reportFile, asBytes(toHtmlReport(profiles))));
  }
  if (!profiles.empty() && !traceFile.empty()) {
    TW_TRY(writeFile(traceFile, asBytes(toPerfettoTrace(profiles))));
  }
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

std::string formatProfile(const ProgramProfile &profile) {
  constexpr size_t kMostRows = 20;
  constexpr size_t kWidestOps = 44;
  constexpr std::string_view kRow =
      "  {:>11}  {:>6}  {:<8}  {:>5}  {:>11}  {:<7} {}\n";

  size_t once = std::ranges::count_if(profile.program->init, [](auto &command) {
    return command->action.AsDispatch() != nullptr;
  });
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

} // namespace tilewright::ttrt
