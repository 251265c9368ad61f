# find_package(Tilewright) defines the target Tilewright::Runtime.
include(${CMAKE_CURRENT_LIST_DIR}/TilewrightTargets.cmake)
