#include "tools/ttrt/Debugger.h"
#include "tools/ttrt/Job.h"

#include <csignal>

using namespace tilewright;
using namespace tilewright::ttrt;

int main(int argc, char **argv) {
  // Passing a file size limit is then an error like that of a full disk.
  std::signal(SIGXFSZ, SIG_IGN);

  std::variant<Options, ExitStatus> parsed = parseCommandLine(argc, argv);
  if (const auto *status = std::get_if<ExitStatus>(&parsed)) {
    return *status;
  }
  const Options &options = std::get<Options>(parsed);
  if (options.debug.gdb) {
    if (Status status = enterDebugger(argc, argv); !status.ok()) {
      Console().error(status.message());
      return kError;
    }
  }
  return runSubcommand(options);
}
