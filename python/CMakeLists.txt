# The wheel: an install of the tools, and the extension module, which is also the PJRT plugin.
# The tools do not depend on the Python that pip chose, so they stay in the checkout's own
# build folder, and are built once.
cmake_minimum_required(VERSION 3.25)

cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH root)
set(build ${root}/build)
if(DEFINED ENV{TILEWRIGHT_BUILD_DIR})
  set(build $ENV{TILEWRIGHT_BUILD_DIR})
  cmake_path(ABSOLUTE_PATH build BASE_DIRECTORY ${root})
endif()
set(staged ${CMAKE_CURRENT_BINARY_DIR}/staged)
file(REMOVE_RECURSE ${staged})
# What pip has set is for this project alone.
set(environment ${CMAKE_COMMAND} -E env --unset=CMAKE_GENERATOR --unset=PYTHONPATH)
execute_process(COMMAND ${environment} ${root}/scripts/build --without-root
  WORKING_DIRECTORY ${root} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CMAKE_COMMAND} --install ${build} --prefix ${staged} --strip
  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)

load_cache(${build} READ_WITH_PREFIX tools_ CMAKE_CXX_COMPILER PATCHELF)
set(CMAKE_CXX_COMPILER ${tools_CMAKE_CXX_COMPILER})
project(TilewrightPython CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# pip's Python may come without its headers, and for the stable ABI any Python will do.
if(EXISTS ${build}/conda)
  set(Python_EXECUTABLE ${build}/conda/bin/python3)
  unset(Python_INCLUDE_DIR CACHE)
  unset(Python_LIBRARY CACHE)
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Tilewright REQUIRED PATHS ${staged} NO_DEFAULT_PATH)

# With the back end in a package of its own, this needs only Python's stable ABI.
nanobind_add_module(_native BACKEND_MODULE nanobind_backend NB_SUPPRESS_WARNINGS
  Native.cpp pjrt/Buffers.cpp pjrt/Client.cpp pjrt/Executables.cpp pjrt/Plugin.cpp)
target_link_libraries(_native PRIVATE Tilewright::Runtime)
target_link_options(_native PRIVATE -fuse-ld=lld)
# Unlike a RUNPATH, an RPATH lets a conda Python supply its own, newer libstdc++.
# If ours loaded the system's first, `import torch` would fail there.
set_target_properties(_native PROPERTIES SKIP_BUILD_RPATH ON)
add_custom_command(TARGET _native POST_BUILD VERBATIM
  COMMAND ${tools_PATCHELF} --force-rpath --set-rpath $ORIGIN/lib $<TARGET_FILE:_native>)

install(TARGETS _native DESTINATION tilewright)
# Only C++ programs need these two, and a wheel cannot hold a link.
install(DIRECTORY ${staged}/bin ${staged}/lib DESTINATION tilewright USE_SOURCE_PERMISSIONS
  PATTERN cmake EXCLUDE PATTERN libTilewrightRuntime.so EXCLUDE)
install(DIRECTORY ${staged}/share/tilewright/ DESTINATION tilewright/share)
install(DIRECTORY ${root}/docs DESTINATION tilewright/share)
install(FILES ${root}/README.md ${root}/CHANGELOG.md DESTINATION tilewright/share)
