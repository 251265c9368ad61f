#include "runtime/devices/metalium/Child.h"

#include "runtime/devices/metalium/Channel.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace tilewright::metalium {

Result<std::unique_ptr<Child>>
Child::start(const std::vector<std::string> &arguments,
             const ProcessOptions &options, const Child *bridge) {
  std::unique_ptr<Child> child(new Child);
  child->output = Descriptor(memfd_create("output", MFD_CLOEXEC));
  std::array<int, 2> ends;
  if (!child->output.valid() ||
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return systemError("start", arguments[0]);
  }
  child->socket = Descriptor(ends[0]);
  Descriptor farEnd(ends[1]);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  std::vector<Descriptor> copies;
  auto pass = [&](int fd, int as) {
    // Copied out of the way first, in case it is the target of another.
    copies.emplace_back(fcntl(fd, F_DUPFD_CLOEXEC, kBridgeFd + 1));
    posix_spawn_file_actions_adddup2(&actions, copies.back().get(), as);
  };
  pass(child->output.get(), STDOUT_FILENO);
  pass(child->output.get(), STDERR_FILENO);
  pass(farEnd.get(), kChannelFd);
  if (bridge) {
    pass(bridge->channel(), kBridgeFd);
  }
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null",
                                   O_RDONLY, 0);
  posix_spawn_file_actions_addchdir_np(&actions,
                                       options.workingDirectory.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  std::vector<std::string> environment = mergeEnvironment(options);
  pid_t pid = -1;
  int failure =
      posix_spawn(&pid, arguments[0].c_str(), &actions, &attributes,
                  toPointers(arguments).data(), toPointers(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    errno = failure;
    return systemError("start", arguments[0]);
  }
  child->pid = pid;
  return child;
}

int Child::stop() {
  if (pid > 0) {
    kill(-pid, SIGKILL);
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
    }
    pid = -1;
  }
  return status;
}

std::string Child::lastWords() const {
  constexpr off_t kLimit = 2000;
  off_t start = std::max<off_t>(lseek(output.get(), 0, SEEK_END) - kLimit, 0);
  lseek(output.get(), start, SEEK_SET);
  std::string text = output.readAll().value_or("");
  if (start > 0) {
    text.erase(0, text.find('\n') + 1);
  }
  return text.erase(text.find_last_not_of(" \n") + 1);
}

} // namespace tilewright::metalium
