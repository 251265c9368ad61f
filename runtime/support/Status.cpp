#include "runtime/support/Status.h"

namespace tilewright {

Status Status::withContext(std::string_view context) const {
  std::string_view space = text.starts_with('\n') ? "" : " ";
  return ok() ? *this : makeError(errorKind, "{}:{}{}", context, space, text);
}

} // namespace tilewright
