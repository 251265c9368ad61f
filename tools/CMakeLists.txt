if(TILEWRIGHT_BUILD_COMPILER)
  add_subdirectory(ttmlir-compile)
  add_subdirectory(ttmlir-opt)
  add_subdirectory(ttmlir-translate)
endif()

if(TILEWRIGHT_BUILD_RUNTIME)
  add_subdirectory(ttrt)
endif()
