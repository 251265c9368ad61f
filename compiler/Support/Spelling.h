#pragma once

#include "mlir/Support/LLVM.h"

#include <string>

namespace mlir::tt {

/// `; did you mean 'x'?` for the nearest candidate, or nothing if all are far.
std::string suggestName(StringRef name, ArrayRef<StringRef> candidates);

/// The reason of the first row that has, among its words, a part of `name`; or
/// nothing.
StringRef findReason(StringRef name,
                     ArrayRef<std::pair<StringLiteral, StringLiteral>> rows);

} // namespace mlir::tt
