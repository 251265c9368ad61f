#include "tools/ttrt/Console.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

namespace tilewright::ttrt {
namespace {

/// Names from a model must not command the terminal.
std::string printable(std::string_view text, std::string_view allowed) {
  std::string result(text);
  std::ranges::replace_if(
      result,
      [&](unsigned char c) {
        return std::iscntrl(c) && allowed.find(c) == allowed.npos;
      },
      ' ');
  return result;
}

} // namespace

Status Console::openLog(const std::filesystem::path &path) {
  log = Descriptor(
      open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  return log.valid() ? Status() : systemError("write", path);
}

void Console::say(std::string_view text) { write(stdout, "", text); }
void Console::complain(std::string_view text) { write(stderr, "", text); }
void Console::note(std::string_view text) { write(stderr, "note: ", text); }
void Console::error(std::string_view text) { write(stderr, "error: ", text); }

void Console::write(FILE *stream, std::string_view prefix,
                    std::string_view text) {
  std::lock_guard lock(mutex);
  clearProgress();
  std::string line =
      fmt::format("{}{}{}", prefix, text, text.ends_with('\n') ? "" : "\n");
  if (isatty(fileno(stream))) {
    line = printable(line, "\n\t");
  }
  std::fwrite(line.data(), 1, line.size(), stream);
  if ((std::fflush(stream) != 0 || std::ferror(stream)) && stream == stdout) {
    failure = systemError("write to", "standard output");
  }
  if (log.valid() && !log.writeAll(asBytes(line))) {
    failure = systemError("write to", "the log file");
  }
}

void Console::progress(std::string_view text) {
  winsize terminal = {};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) != 0) {
    return;
  }
  // A line that wraps could not be erased.
  size_t width = (terminal.ws_col ? terminal.ws_col : 80) - 1;
  std::lock_guard lock(mutex);
  std::fputs(
      fmt::format("\r{}\33[K", printable(text.substr(0, width), "")).c_str(),
      stderr);
  showingProgress = true;
}

void Console::clearProgress() {
  std::lock_guard lock(mutex);
  if (std::exchange(showingProgress, false)) {
    std::fputs("\r\33[K", stderr);
  }
}

} // namespace tilewright::ttrt
