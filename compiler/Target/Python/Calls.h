// How each library op is spelt in the vendor's Python package.
#pragma once

#include "mlir/IR/Operation.h"

namespace mlir::tt::python {

std::string formatList(ArrayRef<std::string> items);

/// As in `[2, 3], torch.float32`.
std::string formatHostType(Type tensor);

/// The expression for a valid library op, given its operands' names. Adds to
/// `constants` the bytes that it refers to by index. Reports an op, or a use of
/// one, that has no such expression.
FailureOr<std::string> formatCall(Operation *op, ArrayRef<std::string> operands,
                                  SmallVectorImpl<std::string> &constants);

} // namespace mlir::tt::python
