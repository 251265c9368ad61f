find_package(GTest REQUIRED)

# Defines build/test/bin/<name>, a GoogleTest program over the runtime.
function(tilewright_unit_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE TilewrightRuntime GTest::gtest_main)
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE
    TILEWRIGHT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/bin)
endfunction()

add_subdirectory(metalium)
add_subdirectory(core)
add_subdirectory(simulator)
add_subdirectory(perf)
if(TILEWRIGHT_BUILD_FUZZERS)
  add_subdirectory(fuzz)
endif()
