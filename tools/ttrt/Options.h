// What the command line asks for.
#pragma once

#include "runtime/execution/LoadedProgram.h"
#include "runtime/check/Sampling.h"

namespace tilewright::ttrt {

namespace fs = std::filesystem;

enum ExitStatus { kPassed = 0, kError = 1, kBadUsage = 2, kCheckFailed = 42 };

struct Options {
  /// `query`, `read`, `check`, `run` or `perf`.
  std::string subcommand;
  std::vector<std::string> paths;
  /// What to say about flags that were accepted, but do nothing.
  std::vector<std::string> notes;

  bool saveArtifacts = false;
  bool cleanArtifacts = false;
  std::string artifactDir = "ttrt-artifacts";
  std::string resultFile;
  std::string logFile;

  Backend backend = Backend::Simulator;
  std::optional<fb::Arch> arch;
  unsigned threads = 0;

  bool quiet = false;
  std::string section = "all";
  std::string systemDesc;

  std::vector<std::string> compileOptions;
  std::optional<size_t> programIndex;
  std::string programName;
  unsigned loops = 1;

  std::optional<Initializer> initializer;
  uint64_t seed = 0;
  std::vector<std::string> inputs;
  std::string inputDir;
  std::string outputDir;

  std::vector<std::string> expected;
  bool identity = false;
  bool nonZero = false;
  std::optional<double> rtol;
  std::optional<double> atol;
  std::optional<double> pcc;
  bool golden = false;
  bool saveGolden = false;

  DebugEnvironment debug;
  bool memory = false;
  bool checkMemoryLeak = false;

  std::string reportFile;
  std::string traceFile;
};

/// Returns the options, or the status to exit with after --help or a mistake.
std::variant<Options, ExitStatus> parseCommandLine(int argc, char **argv);

} // namespace tilewright::ttrt
