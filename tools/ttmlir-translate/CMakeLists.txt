add_executable(ttmlir-translate ttmlir-translate.cpp)
target_link_libraries(ttmlir-translate PRIVATE TilewrightCompiler)
