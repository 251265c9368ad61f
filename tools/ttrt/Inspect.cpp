// The subcommands that run nothing: query, read and check.

#include "tools/ttrt/Job.h"

namespace tilewright::ttrt {
namespace {

Status show(Job &job, std::string_view section, const std::string &text) {
  job.console.say(text);
  bool isCode = section == "mlir" || section == "cpp";
  std::string name = fmt::format("{}.{}", section, isCode ? section : "json");
  return job.options.saveArtifacts
             ? job.artifacts.write(job.name / "read" / name, asBytes(text))
             : Status();
}

} // namespace

Status query(Job &job) {
  TW_TRY_VALUE(device, job.openDevice(Arch::WormholeB0));
  if (!job.options.quiet) {
    job.console.say(device.describe());
  }
  if (!job.options.saveArtifacts) {
    return {};
  }
  TW_TRY_VALUE(path, job.artifacts.add("system_desc.ttsys"));
  job.report.path = path;
  return device.saveSystemDesc(path);
}

Status read(Job &job) {
  const std::string &wanted = job.options.section;
  if (extensionOf(job.path) == ".ttsys" &&
      (wanted == "all" || wanted == "system_desc")) {
    TW_TRY_VALUE(text, describeSystemDesc(job.path));
    return show(job, "system_desc", text);
  }
  TW_TRY_VALUE(binary, Binary::load(job.path));
  for (const char *section : kSections) {
    if (wanted != "all" && wanted != section) {
      continue;
    }
    // One section of one file stands alone, so that it can be piped.
    if (wanted == "all" || job.oneOfSeveral) {
      job.console.say(fmt::format("== {}: {}", job.path.string(), section));
    }
    TW_TRY_VALUE(text, binary.describe(section));
    TW_TRY(show(job, section, text));
  }
  return {};
}

Status check(Job &job) {
  TW_TRY_VALUE(binary, Binary::load(job.path));
  if (!job.options.systemDesc.empty()) {
    return binary.checkSuits(job.options.systemDesc);
  }
  TW_TRY_VALUE(device, job.openDevice(binary.arch()));
  return device.checkRuns(binary);
}

} // namespace tilewright::ttrt
