find_package(GTest REQUIRED)

# Defines build/test/bin/<name>, a GoogleTest program over the runtime.
function(tilewright_unit_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE TilewrightRuntime GTest::gtest_main)
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE
    TILEWRIGHT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/bin)
endfunction()

if(TILEWRIGHT_BUILD_RUNTIME)
  add_subdirectory(runtime)
endif()
if(TILEWRIGHT_BUILD_FUZZERS)
  add_subdirectory(fuzz)
endif()

# pip builds the Python package's sources. This target only tells clang-tidy how.
find_package(Python COMPONENTS Development.Module QUIET)
if(Python_FOUND)
  file(GLOB sources ${PROJECT_SOURCE_DIR}/python/*.cpp
                    ${PROJECT_SOURCE_DIR}/python/pjrt/*.cpp)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/include)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/runtime/public
       ${CMAKE_CURRENT_BINARY_DIR}/include/tilewright SYMBOLIC)
  add_library(TilewrightPythonSources OBJECT EXCLUDE_FROM_ALL ${sources})
  target_include_directories(TilewrightPythonSources SYSTEM PRIVATE
    ${CMAKE_CURRENT_BINARY_DIR}/include ${Python_INCLUDE_DIRS})
endif()
