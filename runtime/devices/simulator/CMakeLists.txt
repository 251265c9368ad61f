find_package(Boost REQUIRED CONFIG COMPONENTS context)
find_package(hwy REQUIRED CONFIG)
find_package(LLVM REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/llvm)

# Kernels include every file under `folder` by its path from there.
function(tilewright_kernel_headers folder)
  cmake_path(ABSOLUTE_PATH folder NORMALIZE)
  set_property(GLOBAL APPEND PROPERTY TILEWRIGHT_KERNEL_FOLDERS ${folder})
endfunction()

tilewright_kernel_headers(include)
add_subdirectory(perf)
add_subdirectory(sfpu)

# Clang loads this and supplies its LLVM, so it links nothing, and it cannot
# take a sanitizer's flags.
add_library(TilewrightKernelPlugin MODULE compile/Plugin.cpp)
target_include_directories(TilewrightKernelPlugin
  SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_options(TilewrightKernelPlugin
  PRIVATE -O0 -fno-exceptions -fno-sanitize=all)
target_link_options(TilewrightKernelPlugin PRIVATE -fno-sanitize=all)
add_dependencies(TilewrightRuntime TilewrightKernelPlugin)

add_library(TilewrightSimulator OBJECT
  LaunchCheck.cpp
  Simulator.cpp
  api/CircularBuffers.cpp
  api/ComputeSetup.cpp
  api/L1Access.cpp
  api/MathThread.cpp
  api/NocArrivals.cpp
  api/NocReads.cpp
  api/NocWrites.cpp
  api/Ordering.cpp
  api/PackThread.cpp
  api/Print.cpp
  api/Rules.cpp
  api/TensorFormats.cpp
  compile/KernelCache.cpp
  compile/KernelCompiler.cpp
  compile/KernelSource.cpp
  compile/Toolchain.cpp
  machine/Core.cpp
  machine/Crashes.cpp
  machine/Fiber.cpp
  machine/Machine.cpp
  machine/Memory.cpp
  machine/Report.cpp
  machine/WorkerPool.cpp
  math/FastProduct.cpp
  math/MatrixUnit.cpp
  math/Packing.cpp
  math/Reduction.cpp
  math/TileMath.cpp)
set_target_properties(TilewrightSimulator PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_precompile_headers(TilewrightSimulator
  PRIVATE <algorithm> <chrono> <deque> <map> <set> <thread> ../core/Device.h)
target_compile_options(TilewrightSimulator PRIVATE -ffp-contract=off)
set_source_files_properties(compile/Toolchain.cpp PROPERTIES COMPILE_DEFINITIONS
  "TILEWRIGHT_LLVM_TOOLS=\"${LLVM_TOOLS_BINARY_DIR}\";\
TILEWRIGHT_LLVM_VERSION=${LLVM_VERSION_MAJOR};\
TILEWRIGHT_KERNEL_PLUGIN=\"$<TARGET_FILE_NAME:TilewrightKernelPlugin>\"")
target_link_libraries(TilewrightSimulator
  PUBLIC TilewrightSchema fmt::fmt Boost::context hwy::hwy ${XXHASH_LIBRARY})
target_link_libraries(TilewrightRuntime PRIVATE TilewrightSimulator)

# The kernel headers go in the library, so that an install can be moved.
get_property(folders GLOBAL PROPERTY TILEWRIGHT_KERNEL_FOLDERS)
foreach(folder IN LISTS folders)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.h)
  file(RELATIVE_PATH prefix ${PROJECT_SOURCE_DIR} ${folder})
  foreach(path IN LISTS paths)
    tilewright_embed(TilewrightSimulator ${folder}/${path})
    string(APPEND table
      "{\"${path}\",\n#include \"embedded/${prefix}/${path}.inc\"\n},\n")
  endforeach()
endforeach()
# What these of Metalium's headers declare, every kernel has already.
foreach(path
    compile_time_args.h risc_common.h debug/assert.h debug/waypoint.h
    hostdevcommon/common_values.hpp hostdevcommon/kernel_structs.h
    tools/profiler/kernel_profiler.hpp compute_kernel_api/cb_api.h
    compute_kernel_api/common_globals.h compute_kernel_api/pack.h
    compute_kernel_api/reconfig_data_format.h compute_kernel_api/reg_api.h)
  string(APPEND table "{\"${path}\", \"\"},\n")
endforeach()
file(CONFIGURE OUTPUT KernelHeaders.inc CONTENT "${table}")
