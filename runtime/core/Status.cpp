#include "runtime/core/Status.h"

namespace tilewright {

Status Status::withContext(std::string_view context) const {
  return ok() ? *this : makeError(errorKind, "{}: {}", context, text);
}

} // namespace tilewright
