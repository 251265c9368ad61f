// The envelope of every stored file: a fixed header, a FlatBuffer, and a
// payload for what is too large to go inside a FlatBuffer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

namespace tilewright {

using Bytes = std::span<const std::byte>;

/// The newest format that this release writes and reads.
constexpr uint32_t kFormatVersion = 2;

/// The payload, and each blob in it, starts at a multiple of this.
constexpr uint64_t kPayloadAlignment = 64;

enum class FileKind : uint32_t { Metal, TTNN, SystemDesc };

struct Container {
  FileKind kind = FileKind::Metal;
  uint32_t version = kFormatVersion;
  /// Covers the whole file, and so identifies it.
  uint64_t checksum = 0;
  Bytes flatbuffer;
  Bytes payload;
};

/// Passes the bytes of a file to `sink`, in order.
void writeContainer(FileKind kind, Bytes flatbuffer, Bytes payload,
                    const std::function<void(Bytes)> &sink,
                    uint32_t version = kFormatVersion);

/// Checks the header and the checksum, but not the FlatBuffer. The result
/// points into `file`. On failure, `error` says what is wrong with the file.
std::optional<Container> readContainer(Bytes file, std::string &error);

} // namespace tilewright
