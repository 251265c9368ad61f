add_executable(ttmlir-lsp-server ttmlir-lsp-server.cpp)

# MLIR's server verifies what it parses, with no hook for the import that must
# come first. So it is linked from its archive, and the linker sends its one
# call of mlir::parseAsmSourceFile to our function.
set(parse _ZN4mlir18parseAsmSourceFileERKN4llvm9SourceMgrEPNS_5BlockERKNS_12ParserConfigEPNS_14AsmParserStateEPNS_28AsmParserCodeCompleteContextE)
target_compile_definitions(ttmlir-lsp-server PRIVATE PARSE_SYMBOL="${parse}")
target_link_options(ttmlir-lsp-server PRIVATE LINKER:--wrap=${parse})
target_link_libraries(ttmlir-lsp-server PRIVATE
  $<TARGET_FILE:MLIRLspServerLib> TilewrightCompiler)
