add_executable(ttmlir-opt ttmlir-opt.cpp)
target_link_libraries(ttmlir-opt PRIVATE TilewrightCompiler)
target_compile_definitions(ttmlir-opt PRIVATE
  TILEWRIGHT_VERSION="${PROJECT_VERSION}")
