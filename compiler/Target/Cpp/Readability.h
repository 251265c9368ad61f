// People edit generated kernels, but EmitC numbers every variable and gives
// each constant one. These two steps, around its printer, put that right.
#pragma once

#include "mlir/Pass/Pass.h"

namespace mlir::tt {

/// Turns integer constants into literals, and follows each named value with a
/// marker line that pairs the name with whatever EmitC calls it.
std::unique_ptr<Pass> createMarkNamesPass();

/// Renames the variables of printed C++ as its markers say, and removes them.
std::string applyNames(StringRef text);

} // namespace mlir::tt
