if(TILEWRIGHT_BUILD_COMPILER)
  add_subdirectory(ttmlir-opt)
endif()

if(TILEWRIGHT_BUILD_RUNTIME)
  add_subdirectory(ttrt)
endif()
