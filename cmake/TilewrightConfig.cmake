# find_package(Tilewright) defines the target Tilewright::Runtime.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
include(${CMAKE_CURRENT_LIST_DIR}/TilewrightTargets.cmake)
