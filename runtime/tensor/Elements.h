// Element types, and conversion between them.
#pragma once

#include "runtime/public/Tensor.h"
#include "schema/program_generated.h"

namespace tilewright {

/// The public enum repeats the schema's, so that embedders need no FlatBuffers.
template <typename Table> ElementType typeOf(const Table &valueOrGlobal) {
  return static_cast<ElementType>(valueOrGlobal.type);
}

bool isFloat(ElementType type);

/// What becomes of a value that its new type cannot hold.
enum class Overflow {
  /// The conversion stops. Rounding is no overflow, and infinities fit.
  Fail,
  /// Integers are truncated and wrap, and floats become infinite.
  Wrap
};

/// Converts `count` elements, rounding to nearest even. Neither pointer need
/// be aligned. Returns the position of the first one that does not fit, if any.
std::optional<size_t> convertElements(ElementType from, const std::byte *source,
                                      ElementType to, std::byte *destination,
                                      size_t count, Overflow overflow);

/// One element as text: integers in full, floats to six digits.
std::string formatElement(ElementType type, const std::byte *element);

} // namespace tilewright
