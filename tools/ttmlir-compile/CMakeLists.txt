add_executable(ttmlir-compile ttmlir-compile.cpp)
target_link_libraries(ttmlir-compile PRIVATE TilewrightCompiler)
