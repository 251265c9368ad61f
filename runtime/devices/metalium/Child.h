#pragma once

#include "runtime/support/Files.h"
#include "runtime/support/Process.h"

#include <sys/types.h>

namespace tilewright::metalium {

/// A long-lived process that leads its own group, which dies with this object.
/// It finds a socket at kChannelFd, and what it prints is kept.
class Child {
public:
  /// Uses the environment and the folder of `options`. `bridge`, if given, has
  /// its socket passed as kBridgeFd.
  static Result<std::unique_ptr<Child>>
  start(const std::vector<std::string> &arguments,
        const ProcessOptions &options, const Child *bridge = nullptr);
  ~Child() { stop(); }

  int channel() const { return socket.get(); }

  /// Kills the process if it still runs, and returns its wait status.
  int stop();

  /// The last lines of its output.
  std::string lastWords() const;

private:
  Child() = default;

  pid_t pid = -1;
  int status = 0;
  Descriptor socket;
  Descriptor output;
};

} // namespace tilewright::metalium
