find_package(nlohmann_json REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)

add_library(TilewrightCore OBJECT
  Allowance.cpp
  BlockFloat.cpp CheckedBinary.cpp ChipMatch.cpp Commands.cpp Comparison.cpp
  Compiler.cpp CpuLibrary.cpp Elements.cpp Files.cpp KernelFiles.cpp Layout.cpp
  LoadedProgram.cpp Memory.cpp Npy.cpp Npz.cpp Paths.cpp Process.cpp Repack.cpp
  Run.cpp
  Safetensors.cpp Sampling.cpp SharedBytes.cpp SharedDevice.cpp Status.cpp
  Tensor.cpp TensorArchive.cpp Transfer.cpp Validation.cpp)
target_link_libraries(TilewrightCore PRIVATE
  TilewrightSchema fmt::fmt nlohmann_json::nlohmann_json
  ${ZIP_LIBRARY} ${XXHASH_LIBRARY})
target_precompile_headers(TilewrightCore PRIVATE
  <algorithm> <chrono> <filesystem> <functional> <map> <unordered_map>
  <fmt/core.h> <schema/program_generated.h>)
# Optimising the JSON parser takes longer than it will ever save.
set_source_files_properties(Safetensors.cpp PROPERTIES
  COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(TilewrightRuntime PRIVATE TilewrightCore)
target_sources(TilewrightRuntime PRIVATE Backends.cpp)
