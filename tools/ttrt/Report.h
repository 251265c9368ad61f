// What happened to each file, as the result file records it.
#pragma once

#include "runtime/binary/Memory.h"
#include "runtime/public/Program.h"

namespace tilewright::ttrt {

struct ProgramReport {
  struct MemoryStep {
    std::string step;
    MemoryUse use;
  };

  std::string name;
  uint64_t kernelsCompiled = 0;
  double kernelCompileSeconds = 0;
  RunStatistics firstLoop;
  std::vector<double> runSeconds;
  MemoryUse peak;
  /// Only with --memory.
  std::vector<MemoryStep> memory;
  /// Only from `perf`.
  std::optional<uint64_t> modelledCycles;
};

/// From best to worst.
enum class Outcome { Skip, Pass, TestError, Error };

struct FileReport {
  std::string path;
  Outcome outcome = Outcome::Pass;
  /// Every reason that it did not pass.
  std::string exception;
  std::vector<ProgramReport> programs;
};

} // namespace tilewright::ttrt
