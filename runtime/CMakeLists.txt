find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)

add_library(TilewrightRuntime SHARED)
target_link_libraries(TilewrightRuntime
  PUBLIC $<BUILD_INTERFACE:TilewrightSchema> $<BUILD_INTERFACE:fmt::fmt>
  PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_features(TilewrightRuntime INTERFACE cxx_std_20)

# Defines the part Tilewright<name> of the library. Its sources compile as one
# translation unit, since headers take most of the time, so the names that are
# local to one file must differ from those of the others.
function(tilewright_runtime_part name)
  add_library(Tilewright${name} OBJECT ${ARGN})
  set_target_properties(Tilewright${name} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(Tilewright${name}
    PUBLIC TilewrightSchema fmt::fmt ${XXHASH_LIBRARY})
  target_link_libraries(TilewrightRuntime PRIVATE Tilewright${name})
endfunction()

# Optimising JSON code takes longer than it will ever save.
function(tilewright_json_sources name)
  target_link_libraries(Tilewright${name} PRIVATE nlohmann_json::nlohmann_json)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -O0)
endfunction()

# From the bottom up. scripts/check-layers says what each may include.
add_subdirectory(support)
add_subdirectory(tensor)
add_subdirectory(binary)
add_subdirectory(devices/simulator)
add_subdirectory(devices/metalium)
add_subdirectory(execution)
add_subdirectory(check)
add_subdirectory(profile)
add_subdirectory(api)
