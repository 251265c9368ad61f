find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(ttrt
  Artifacts.cpp Checks.cpp CommandLine.cpp Console.cpp Debugger.cpp Driver.cpp
  Golden.cpp Inputs.cpp Inspect.cpp Job.cpp Json.cpp Outputs.cpp Reference.cpp
  Run.cpp Summary.cpp main.cpp perf/Export.cpp perf/Profile.cpp)
tilewright_embed(ttrt perf/report.html perf/report.js)
target_link_libraries(ttrt PRIVATE
  TilewrightRuntime CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(ttrt PRIVATE TILEWRIGHT_VERSION="${PROJECT_VERSION}")
# Every loop over elements is in the runtime, so optimising here buys nothing.
target_compile_options(ttrt PRIVATE -O0)
target_precompile_headers(ttrt PRIVATE
  <algorithm> <filesystem> <functional> <map> <mutex> <variant>
  <fmt/format.h> <schema/program_generated.h>)
