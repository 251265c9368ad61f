#pragma once

#include "llvm/Support/Error.h"

namespace mlir::tt {

/// Links an object file into a shared library that needs only glibc.
llvm::Expected<std::string> linkSharedLibrary(llvm::StringRef object);

} // namespace mlir::tt
