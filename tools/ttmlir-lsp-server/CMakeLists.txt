add_executable(ttmlir-lsp-server
  Completion.cpp Document.cpp ttmlir-lsp-server.cpp)
target_link_libraries(ttmlir-lsp-server PRIVATE TilewrightCompiler)
