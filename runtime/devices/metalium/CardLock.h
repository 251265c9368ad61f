#pragma once

#include "runtime/support/Files.h"

namespace tilewright::metalium {

/// Where the vendor's driver puts its device files.
constexpr const char *kCardFolder = "/dev/tenstorrent";

/// Keeps other processes off the card, whose memory and cores Metalium takes
/// for its own. It lasts no longer than this process does.
class CardLock {
public:
  /// Locks the driver's folder, which every user of a card can open. It never
  /// waits, since the holder may be waiting for this process.
  static Result<CardLock> acquire(const std::filesystem::path &folder);

  /// Holds nothing.
  CardLock() = default;
  CardLock(CardLock &&) = default;
  ~CardLock();

private:
  Descriptor folder;
};

} // namespace tilewright::metalium
