#pragma once

#include "runtime/support/Files.h"
#include "runtime/support/Text.h"

#include <mutex>

namespace tilewright::ttrt {

/// Everything that ttrt prints. Thread-safe.
class Console {
public:
  /// Copies all that follows, but for progress, to a file.
  Status openLog(const std::filesystem::path &path);

  /// Writes a line to standard output.
  void say(std::string_view text);
  /// These write a line to standard error.
  void complain(std::string_view text);
  void note(std::string_view text);
  void error(std::string_view text);

  /// Shows what is going on, on a terminal only, until the next line.
  void progress(std::string_view text);
  void clearProgress();

  /// Whether every line reached standard output and the log.
  const Status &status() const { return failure; }

private:
  void write(FILE *stream, std::string_view prefix, std::string_view text);

  std::recursive_mutex mutex;
  Descriptor log;
  bool showingProgress = false;
  Status failure;
};

} // namespace tilewright::ttrt
