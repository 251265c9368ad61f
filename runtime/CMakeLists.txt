find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# Each folder adds its own sources to this one library.
add_library(TilewrightRuntime SHARED)
target_link_libraries(TilewrightRuntime
  PUBLIC $<BUILD_INTERFACE:TilewrightSchema> $<BUILD_INTERFACE:fmt::fmt>
  PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_features(TilewrightRuntime INTERFACE cxx_std_20)

add_subdirectory(api)
add_subdirectory(core)
add_subdirectory(simulator)
add_subdirectory(metalium)
