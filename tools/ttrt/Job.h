// A subcommand's work on one file.
#pragma once

#include "tools/ttrt/Artifacts.h"
#include "tools/ttrt/Console.h"
#include "tools/ttrt/Options.h"
#include "tools/ttrt/Report.h"
#include "tools/ttrt/perf/Profile.h"

namespace tilewright::ttrt {

struct Job {
  const Options &options;
  Console &console;
  const Artifacts &artifacts;
  fs::path path;
  /// The file's folder among artifacts and outputs.
  fs::path name;
  /// Whether other files are being worked on too.
  bool oneOfSeveral = false;
  /// Only for `perf`.
  Profiler *profiler = nullptr;
  FileReport report = {};

  /// Says and records why the file does not pass. The work may go on.
  void fail(Outcome outcome, std::string_view reason);

  /// The device that the options ask for; by default a simulated `arch`.
  Result<Executor> openDevice(fb::Arch arch) const;
};

Status query(Job &job);
Status read(Job &job);
Status check(Job &job);
Status run(Job &job);

/// Carries out the subcommand on every file, and writes the result file.
ExitStatus runSubcommand(const Options &options);

} // namespace tilewright::ttrt
