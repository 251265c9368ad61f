#include "tools/ttrt/Job.h"

#include "schema/Chips.h"

#include <algorithm>

namespace tilewright::ttrt {

std::string extensionOf(const fs::path &path) {
  std::string extension = path.extension();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return std::tolower(c); });
  return extension;
}

void Job::fail(Outcome outcome, std::string_view reason) {
  console.error(path.empty() ? std::string(reason)
                             : fmt::format("{}: {}", path.string(), reason));
  report.outcome = std::max(report.outcome, outcome);
  report.exception.append(report.exception.empty() ? "" : "\n").append(reason);
}

Result<std::shared_ptr<SharedDevice>>
Job::openDevice(fb::Arch arch, DebugEnvironment debug) const {
  DeviceOptions device;
  device.arch = options.arch.value_or(arch);
  device.threads = options.threads;
  device.debug = std::move(debug);
  device.debug.print = [&to = console](auto line) { to.say(line); };
  device.debug.note = [&to = console](auto line) { to.note(line); };
  if (profiler) {
    TW_TRY(profiler->attach(device));
  }
  TW_TRY_VALUE(opened, SharedDevice::open(options.backend, device));
  if (fb::Arch found = opened->device->chip().arch;
      found != options.arch.value_or(found)) {
    return makeError(ErrorKind::Device, "--arch is {}, but the device is a {}",
                     archName(*options.arch), archName(found));
  }
  return opened;
}

} // namespace tilewright::ttrt
