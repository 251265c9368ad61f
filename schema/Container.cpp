#include "schema/Container.h"

#include <xxhash.h>

#include <array>
#include <cstring>
#include <memory>
#include <string_view>

namespace tilewright {
namespace {

constexpr std::array<char, 8> kMagic = {'T', 'I', 'L', 'E', 'W', 'R', 'T', 0};

/// Little-endian. Every format version keeps this header and its checksum.
struct Header {
  std::array<char, 8> magic = kMagic;
  uint32_t version = kFormatVersion;
  uint32_t kind = 0;
  uint64_t fileSize = 0;
  uint64_t flatbufferSize = 0;
  /// XXH3 of the file, with this field as zero.
  uint64_t checksum = 0;
  std::array<uint64_t, 3> reserved = {};
};
static_assert(sizeof(Header) == kPayloadAlignment);

uint64_t payloadOffset(uint64_t flatbufferSize) {
  return sizeof(Header) + (flatbufferSize + kPayloadAlignment - 1) /
                              kPayloadAlignment * kPayloadAlignment;
}

uint64_t checksumOf(Header header, std::initializer_list<Bytes> rest) {
  std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(
      XXH3_createState(), XXH3_freeState);
  header.checksum = 0;
  XXH3_64bits_reset(state.get());
  XXH3_64bits_update(state.get(), &header, sizeof header);
  for (Bytes part : rest) {
    XXH3_64bits_update(state.get(), part.data(), part.size());
  }
  return XXH3_64bits_digest(state.get());
}

/// Says why a file that does not start with our magic cannot be read.
std::string describeForeign(Bytes file) {
  std::string_view text(reinterpret_cast<const char *>(file.data()),
                        file.size());
  // The identifier follows the root offset, and a size prefix if there is one.
  for (size_t offset : {4, 8}) {
    std::string_view id = text.size() > offset ? text.substr(offset, 4) : "";
    if (id == "TTM0" || id == "TTNN") {
      return "this binary was built by tt-mlir; compile the model again with "
             "ttmlir-compile";
    }
    if (id == "TTSY") {
      return "this system descriptor was written by tt-mlir; write a new one "
             "with `ttrt query --save-artifacts`";
    }
  }
  return "not a Tilewright file, or its header is damaged";
}

} // namespace

void writeContainer(FileKind kind, Bytes flatbuffer, Bytes payload,
                    const std::function<void(Bytes)> &sink, uint32_t version) {
  static constexpr std::array<std::byte, kPayloadAlignment> kZeros = {};
  uint64_t offset = payloadOffset(flatbuffer.size());
  Bytes padding(kZeros.data(), offset - sizeof(Header) - flatbuffer.size());

  Header header;
  header.kind = static_cast<uint32_t>(kind);
  header.version = version;
  header.fileSize = offset + payload.size();
  header.flatbufferSize = flatbuffer.size();
  header.checksum = checksumOf(header, {flatbuffer, padding, payload});
  for (Bytes part : {Bytes(std::as_bytes(std::span(&header, 1))), flatbuffer,
                     padding, payload}) {
    sink(part);
  }
}

std::optional<Container> readContainer(Bytes file, std::string &error) {
  auto fail = [&](std::string message) {
    error = std::move(message);
    return std::nullopt;
  };
  if (file.empty()) {
    return fail("the file is damaged: it is empty");
  }
  if (std::memcmp(file.data(), kMagic.data(),
                  std::min(file.size(), kMagic.size())) != 0) {
    return fail(describeForeign(file));
  }
  if (file.size() < sizeof(Header)) {
    return fail("the file is damaged: it ends inside its header");
  }
  Header header;
  std::memcpy(&header, file.data(), sizeof header);
  if (header.fileSize != file.size()) {
    return fail("the file is damaged: it has " + std::to_string(file.size()) +
                " bytes, but its header says " +
                std::to_string(header.fileSize));
  }
  // The checksum comes first, so that a flipped bit is not called a version.
  if (header.checksum != checksumOf(header, {file.subspan(sizeof header)})) {
    return fail("the file is damaged: its checksum does not match");
  }
  if (header.version > kFormatVersion) {
    return fail("the file has format version " +
                std::to_string(header.version) +
                ", but this release reads up to version " +
                std::to_string(kFormatVersion) + "; upgrade Tilewright");
  }
  if (header.version == 0 ||
      header.kind > static_cast<uint32_t>(FileKind::SystemDesc) ||
      header.flatbufferSize > file.size() ||
      payloadOffset(header.flatbufferSize) > file.size()) {
    return fail("the file is damaged: its header is inconsistent");
  }
  return Container{static_cast<FileKind>(header.kind), header.version,
                   header.checksum,
                   file.subspan(sizeof header, header.flatbufferSize),
                   file.subspan(payloadOffset(header.flatbufferSize))};
}

} // namespace tilewright
