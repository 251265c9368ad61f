# The classes of runtime/public, as handles to those of runtime/core.
target_sources(TilewrightRuntime PRIVATE Binary.cpp Executor.cpp Program.cpp)
set_source_files_properties(Binary.cpp TARGET_DIRECTORY TilewrightRuntime
  PROPERTIES COMPILE_DEFINITIONS TILEWRIGHT_VERSION="${PROJECT_VERSION}")

# The interface only grows, so this number does not follow the release's.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
set_target_properties(TilewrightRuntime PROPERTIES
  SOVERSION 1 LINK_DEPENDS ${exports})
# A program built against an older release has its own copies of inline
# functions, for smaller structs. They must not replace the library's.
target_link_options(TilewrightRuntime PRIVATE
  LINKER:--version-script=${exports} LINKER:-Bsymbolic-functions)
