if(TILEWRIGHT_BUILD_COMPILER)
endif()

if(TILEWRIGHT_BUILD_RUNTIME)
  add_subdirectory(ttrt)
endif()
