#pragma once

#include "runtime/devices/Device.h"
#include "runtime/support/Files.h"

namespace tilewright::metalium {

/// A folder for Metalium's builds that no other live device uses, since two
/// processes that share one overwrite each other's firmware.
class KernelCache {
public:
  /// Takes the first free folder, so it never waits, and bounds its size.
  static Result<KernelCache> acquire();

  const std::filesystem::path &path() const { return folder; }

  /// Writes headers to a folder that is named after their contents.
  Result<std::filesystem::path>
  storeHeaders(std::span<const SupportHeader> headers) const;

  /// How many kernels Metalium has built here.
  uint64_t kernelCount() const;

private:
  KernelCache(std::filesystem::path folder, Descriptor lock)
      : folder(std::move(folder)), lock(std::move(lock)) {}

  std::filesystem::path folder;
  Descriptor lock;
};

/// A hash in hexadecimal, for names and cache keys.
std::string digest(std::string_view contents);

} // namespace tilewright::metalium
