// What the handles of runtime/public keep in the library.
#pragma once

#include "runtime/execution/LoadedProgram.h"
#include "runtime/public/Executor.h"

namespace tilewright {

struct Binary::State {
  CheckedBinary binary;
  std::string diagnostics = {};
};

struct Program::State {

  std::unique_ptr<LoadedProgram> loaded;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
};

} // namespace tilewright
