find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(ttrt
  Artifacts.cpp Checks.cpp CommandLine.cpp Console.cpp Debugger.cpp Driver.cpp
  Inputs.cpp Inspect.cpp Job.cpp Json.cpp Outputs.cpp Run.cpp Summary.cpp
  main.cpp)
# It has its own copy of the helpers for files, so that it needs nothing of the
# library but the public interface.
target_link_libraries(ttrt PRIVATE
  TilewrightRuntime TilewrightSupport CLI11::CLI11 nlohmann_json::nlohmann_json)
# Every loop over elements is in the runtime, so optimising here buys nothing.
target_compile_options(ttrt PRIVATE -O0)
set_target_properties(ttrt PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
