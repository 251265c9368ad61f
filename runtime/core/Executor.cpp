#include "runtime/core/Executor.h"

#include "runtime/core/LoadedProgram.h"

namespace tilewright {

Executor::Executor(std::unique_ptr<Device> device, DebugEnvironment debug)
    : shared(std::make_shared<SharedDevice>()) {
  shared->device = std::move(device);
  shared->debug = std::move(debug);
}

const fb::ChipDescT *Executor::chip() const {
  return shared->device ? &shared->device->chip() : nullptr;
}

Result<Program> Executor::load(const Binary &binary, size_t programIndex) {
  if (programIndex >= binary.programCount()) {
    return makeError(ErrorKind::InvalidInput,
                     "there is no program {}; the binary has {}", programIndex,
                     binary.programCount());
  }
  if (chip()) {
    TW_TRY(checkChipMatches(binary.chip(), *chip()));
  }
  auto loaded = std::make_unique<LoadedProgram>(shared, binary, programIndex);
  TW_TRY(loaded->prepare().withContext(loaded->context()));
  return Program(std::move(loaded));
}

} // namespace tilewright
