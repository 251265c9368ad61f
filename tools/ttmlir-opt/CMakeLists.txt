add_executable(ttmlir-opt ttmlir-opt.cpp)
target_link_libraries(ttmlir-opt PRIVATE TilewrightCompiler)
