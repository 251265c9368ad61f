#include "runtime/devices/metalium/CardLock.h"

#include <fcntl.h>
#include <sys/file.h>

namespace tilewright::metalium {

Result<CardLock> CardLock::acquire(const std::filesystem::path &folder) {
  Descriptor opened(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
  if (opened.valid() && flock(opened.get(), LOCK_EX | LOCK_NB) == 0) {
    CardLock lock;
    lock.folder = std::move(opened);
    return lock;
  }
  if (errno != EWOULDBLOCK) {
    return systemError("lock", folder);
  }
  return makeError(ErrorKind::Device,
                   "the card is in use by another process. `lslocks` names it; "
                   "it holds {}",
                   folder.string());
}

CardLock::~CardLock() {
  // Closing is not enough while a forked child has the descriptor too.
  if (folder.valid()) {
    flock(folder.get(), LOCK_UN);
  }
}

} // namespace tilewright::metalium
