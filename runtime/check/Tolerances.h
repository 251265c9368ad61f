// The rules by which a result is held against a given one.
#pragma once

#include "runtime/binary/CheckedBinary.h"
#include "runtime/check/Comparison.h"

namespace tilewright {

inline bool setsLimit(const Tolerance &tolerance) {
  return tolerance.relative || tolerance.absolute;
}

/// What the user set, with the defaults of NumPy's `allclose`.
ErrorLimit limitOf(const Tolerance &tolerance);

/// What suits a program's arithmetic.
ErrorLimit limitOf(const CheckedBinary &binary, const fb::ProgramT &program);

/// Says how a comparison fails its limit or the least correlation, if it does.
std::optional<std::string> judge(const Tolerance &tolerance,
                                 const Comparison &comparison,
                                 const Tensor &actual, const Tensor &reference);

} // namespace tilewright
