add_executable(ttmlir-lsp-server ttmlir-lsp-server.cpp)
target_link_libraries(ttmlir-lsp-server PRIVATE TilewrightCompiler)
