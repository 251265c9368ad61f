// The runtime library's whole interface. The headers of this folder are the
// only ones installed, and need nothing but the standard library.
//
// A program that was built against one release links and runs with every later
// one. So each class keeps its state in the library, but for Status and Result,
// which never change; enums gain values only at their end; and so do the
// structs, which only the library creates.
#pragma once

#include "Binary.h"
#include "Executor.h"
#include "Program.h"
#include "Status.h"
#include "Tensor.h"
#include "TensorFiles.h"

namespace tilewright {

/// The release of the library that is loaded, as in `0.1.0`.
std::string_view version();

} // namespace tilewright
