#include "tools/ttrt/Debugger.h"

#include "runtime/core/Files.h"

#include <unistd.h>

#include <vector>

namespace tilewright::ttrt {

Status enterDebugger(int argc, char **argv) {
  TW_TRY_VALUE(state, readFile("/proc/self/status"));
  if (state.find("TracerPid:\t0\n") == std::string::npos) {
    return {};
  }
  std::error_code ignored;
  std::string self = std::filesystem::canonical("/proc/self/exe", ignored);
  // Kernels are loaded late, so breakpoints in them have to wait.
  std::vector<const char *> arguments = {
      "gdb",    "--quiet",
      "-ex",    "set breakpoint pending on",
      "-ex",    "set print thread-events off",
      "-ex",    "tbreak kernel_main",
      "-ex",    "run",
      "--args", self.c_str()};
  arguments.insert(arguments.end(), argv + 1, argv + argc + 1);
  execvp("gdb", const_cast<char **>(arguments.data()));
  return systemError("run", "gdb");
}

} // namespace tilewright::ttrt
