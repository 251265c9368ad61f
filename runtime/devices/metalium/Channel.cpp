#include "runtime/devices/metalium/Channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

namespace tilewright::metalium {
namespace {

/// Sends for POLLOUT, and receives for POLLIN.
bool transfer(int fd, short direction, void *data, size_t size,
              const WaitUntilReady &wait) {
  int flags = MSG_NOSIGNAL | (wait ? MSG_DONTWAIT : 0);
  for (auto *next = static_cast<char *>(data); size > 0;) {
    if (wait && !wait(direction)) {
      return false;
    }
    ssize_t done = direction == POLLOUT ? send(fd, next, size, flags)
                                        : recv(fd, next, size, flags);
    if (done > 0) {
      next += done;
      size -= done;
    } else if (done == 0 || (errno != EINTR && errno != EAGAIN)) {
      return false;
    }
  }
  return true;
}

} // namespace

bool sendFrame(int fd, std::span<const uint8_t> frame,
               const WaitUntilReady &wait) {
  uint32_t size = frame.size();
  return transfer(fd, POLLOUT, &size, sizeof size, wait) &&
         transfer(fd, POLLOUT, const_cast<uint8_t *>(frame.data()), size, wait);
}

std::optional<std::vector<uint8_t>> receiveFrame(int fd,
                                                 const WaitUntilReady &wait) {
  uint32_t size = 0;
  if (!transfer(fd, POLLIN, &size, sizeof size, wait)) {
    return std::nullopt;
  }
  std::vector<uint8_t> frame(size);
  if (!transfer(fd, POLLIN, frame.data(), size, wait)) {
    return std::nullopt;
  }
  return frame;
}

void dieWithChannel() {
  std::thread([] {
    pollfd channel = {kChannelFd, POLLRDHUP, 0};
    while (poll(&channel, 1, -1) < 0) {
    }
    // Its own group, if it leads one, holds the compilers that it started.
    kill(-getpid(), SIGKILL);
    _exit(1);
  }).detach();
}

} // namespace tilewright::metalium
