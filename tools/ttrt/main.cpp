#include "tools/ttrt/Console.h"
#include "tools/ttrt/Debugger.h"
#include "tools/ttrt/Driver.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

using namespace tilewright;
using namespace tilewright::ttrt;

int main(int argc, char **argv) {
  // Passing a file size limit is then an error like that of a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  // A parent that ignores this would hide the exit status of compilers.
  std::signal(SIGCHLD, SIG_DFL);
  // An output file must not take the number of a closed standard stream.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) {
      open("/dev/null", O_RDWR);
    }
  }

  std::variant<Options, ExitStatus> parsed = parseCommandLine(argc, argv);
  if (const auto *status = std::get_if<ExitStatus>(&parsed)) {
    return *status;
  }
  const Options &options = std::get<Options>(parsed);
  if (options.gdb) {
    if (Status status = enterDebugger(argc, argv); !status.ok()) {
      Console().error(status.message());
      return kError;
    }
  }
  return runSubcommand(options);
}
