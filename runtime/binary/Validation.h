#pragma once

#include "runtime/support/Status.h"
#include "schema/program_generated.h"

namespace tilewright {

/// The most loops and branches that may lie around a command.
constexpr size_t kMaxNesting = 32;

/// Checks what the FlatBuffers verifier cannot: every index, address, size,
/// enum and union member. The rest of the runtime relies on it.
Status validate(const fb::BinaryT &binary, uint64_t payloadSize);

} // namespace tilewright
