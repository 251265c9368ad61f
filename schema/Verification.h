// Checks that a stored FlatBuffer is safe to read. Whether it makes sense is
// for its reader to decide.
#pragma once

#include "schema/Container.h"

#include <flatbuffers/flatbuffers.h>

namespace tilewright {

/// FlatBuffers' verifier checks that a vector is aligned for its length, but
/// not for elements that are wider. `table` must have passed that verifier.
bool vectorsAreAligned(const flatbuffers::Table &table,
                       const flatbuffers::TypeTable &type);

/// Null if the buffer is damaged, or its tables nest deeper than `maxDepth`.
template <typename Root>
const Root *verifiedRoot(Bytes buffer, uint32_t maxDepth = 64) {
  if (buffer.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) {
    return nullptr;
  }
  const auto *data = reinterpret_cast<const uint8_t *>(buffer.data());
  flatbuffers::Verifier verifier(data, buffer.size(), maxDepth,
                                 /*_max_tables=*/buffer.size());
  const bool isSafe =
      verifier.VerifyBuffer<Root>() &&
      vectorsAreAligned(*flatbuffers::GetRoot<flatbuffers::Table>(data),
                        *Root::MiniReflectTypeTable());
  return isSafe ? flatbuffers::GetRoot<Root>(data) : nullptr;
}

} // namespace tilewright
