// Host memory that several owners share.
#pragma once

#include "runtime/support/Status.h"

#include <memory>
#include <span>

namespace tilewright {

using Bytes = std::span<const std::byte>;

/// What code compiled for the CPU assumes of a tensor's address.
constexpr size_t kHostAlignment = 64;

/// Read-only bytes, which stay valid while `owner` lives.
struct SharedBytes {
  Bytes bytes;
  std::shared_ptr<const void> owner;
};

inline Bytes asBytes(std::string_view text) {
  return std::as_bytes(std::span(text));
}
inline std::string_view asText(Bytes bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

/// Both give memory at a multiple of kHostAlignment.
Result<std::shared_ptr<std::byte>> allocateBytes(size_t size);
Result<SharedBytes> copyBytes(Bytes bytes);

} // namespace tilewright
