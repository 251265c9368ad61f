# Kernels include every file under `folder` by its path from there.
function(tilewright_kernel_headers folder)
  cmake_path(ABSOLUTE_PATH folder NORMALIZE)
  set_property(GLOBAL APPEND PROPERTY TILEWRIGHT_KERNEL_FOLDERS ${folder})
endfunction()

tilewright_kernel_headers(include)
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/sfpu/CMakeLists.txt)
  add_subdirectory(sfpu)
endif()
