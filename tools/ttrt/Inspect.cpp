// The subcommands that run nothing: query, read and check.

#include "runtime/binary/ChipMatch.h"
#include "runtime/execution/KernelFiles.h"
#include "schema/Chips.h"
#include "tools/ttrt/Job.h"
#include "tools/ttrt/Json.h"

namespace tilewright::ttrt {
namespace {

Result<fb::ChipDescT> loadSystemDesc(const fs::path &path) {
  TW_TRY_VALUE(file, readBytes(path));
  std::string error;
  if (std::optional<fb::ChipDescT> chip = readSystemDesc(file.bytes, error)) {
    return *chip;
  }
  return Status(ErrorKind::InvalidBinary, error);
}

/// Each kernel once, as it is dumped, below the names of its files.
std::string kernelsToText(const CheckedBinary &binary) {
  std::map<uint32_t, std::string> names;
  for (const auto &program : binary.contents().programs) {
    DispatchNames dispatchNames(*program);
    for (const fb::CommandT *command : allCommands(*program)) {
      if (const fb::DispatchT *dispatch = command->action.AsDispatch()) {
        for (const auto &kernel : dispatch->kernels) {
          KernelFile file(binary, *program, *command, *kernel,
                          dispatchNames[*command]);
          names[kernel->source] += "// " + file.name() + "\n";
        }
      }
    }
  }
  std::string text;
  for (const auto &[source, files] : names) {
    text += files + binary.contents().kernel_sources[source]->text + "\n";
  }
  return text;
}

struct Section {
  std::string_view name;
  std::string_view extension;
  std::string (*render)(const CheckedBinary &);
};

constexpr Section kSections[] = {
    {"version", "json", versionToJson},
    {"system_desc", "json", [](auto &file) { return chipToJson(file.chip()); }},
    {"mlir", "mlir", [](auto &file) { return file.contents().mlir; }},
    {"cpp", "cpp", kernelsToText},
    {"inputs", "json", inputsToJson},
    {"outputs", "json", outputsToJson},
    {"op_stats", "json", opStatsToJson},
};

Status show(Job &job, std::string_view section, std::string_view extension,
            const std::string &text) {
  job.console.say(text);
  std::string name = fmt::format("{}.{}", section, extension);
  return job.options.saveArtifacts
             ? job.artifacts.write(job.name / "read" / name, asBytes(text))
             : Status();
}

} // namespace

Status query(Job &job) {
  TW_TRY_VALUE(shared, job.openDevice(fb::Arch::WormholeB0));
  const fb::ChipDescT &chip = shared->device->chip();
  if (!job.options.quiet) {
    job.console.say(chipToJson(chip));
  }
  if (!job.options.saveArtifacts) {
    return {};
  }
  TW_TRY_VALUE(path, job.artifacts.add("system_desc.ttsys"));
  job.report.path = path;
  return writeFile(path, writeSystemDesc(chip));
}

Status read(Job &job) {
  const std::string &wanted = job.options.section;
  if (extensionOf(job.path) == ".ttsys" &&
      (wanted == "all" || wanted == "system_desc")) {
    TW_TRY_VALUE(chip, loadSystemDesc(job.path));
    return show(job, "system_desc", "json", chipToJson(chip));
  }
  TW_TRY_VALUE(binary, CheckedBinary::load(job.path));
  for (const Section &section : kSections) {
    if (wanted != "all" && wanted != section.name) {
      continue;
    }
    // One section of one file stands alone, so that it can be piped.
    if (wanted == "all" || job.oneOfSeveral) {
      job.console.say(
          fmt::format("== {}: {}", job.path.string(), section.name));
    }
    TW_TRY(show(job, section.name, section.extension, section.render(binary)));
  }
  return {};
}

Status check(Job &job) {
  TW_TRY_VALUE(binary, CheckedBinary::load(job.path));
  if (const std::string &path = job.options.systemDesc; !path.empty()) {
    TW_TRY_VALUE(chip, loadSystemDesc(path).withContext(path));
    return checkChipMatches(binary.chip(), chip);
  }
  for (const auto &library : binary.contents().cpu_libraries) {
    TW_TRY(checkHostSuits(*library));
  }
  TW_TRY_VALUE(shared, job.openDevice(binary.chip().arch));
  return checkChipMatches(binary.chip(), shared->device->chip());
}

} // namespace tilewright::ttrt
