// What happened to each file, as the result file records it.
#pragma once

#include "runtime/public/Program.h"

namespace tilewright::ttrt {

struct ProgramReport {
  struct MemoryStep {
    std::string step;
    uint64_t dramBytes;
    uint64_t l1Bytes;
  };

  std::string name;
  RunStatistics firstLoop;
  RunStatistics lastLoop;
  std::vector<double> runSeconds;
  /// Only with --memory.
  std::vector<MemoryStep> memory;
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
