// A subcommand's work on one file.
#pragma once

#include "tools/ttrt/Artifacts.h"
#include "tools/ttrt/Console.h"
#include "tools/ttrt/Options.h"
#include "tools/ttrt/Outputs.h"
#include "tools/ttrt/Report.h"

#include <set>

namespace tilewright::ttrt {

struct Job {
  const Options &options;
  Console &console;
  const Artifacts &artifacts;
  OutputFiles &outputs;
  fs::path path;
  /// The file's folder among artifacts and outputs.
  fs::path name;
  /// Whether other files are being worked on too.
  bool oneOfSeveral = false;
  /// The dispatches of the files so far, by the names of their kernel files.
  std::set<std::string> *dispatchNames = nullptr;
  /// Only for `perf`.
  Recording *recording = nullptr;
  FileReport report = {};

  /// Says and records why the file does not pass. The work may go on.
  void fail(Outcome outcome, std::string_view reason);

  /// The device that the options ask for; by default a simulated `arch`.
  Result<Executor> openDevice(Arch arch, const fs::path &kernelDir = {}) const;
};

/// In lower case, as in `.npz`.
std::string extensionOf(const fs::path &path);

Status query(Job &job);
Status read(Job &job);
Status check(Job &job);
Status run(Job &job);

} // namespace tilewright::ttrt
