if(TILEWRIGHT_BUILD_COMPILER)
  # The tools that are made of LLVM share one copy of it, in this library.
  add_library(TilewrightTools SHARED
    OtherProcessors.cpp
    tilewright-cc/Compile.cpp
    tilewright-cc/passes/CheckMemory.cpp
    tilewright-cc/passes/Measure.cpp
    tilewright-cc/passes/Passes.cpp
    tilewright-cc/passes/Relocate.cpp
    tilewright-cc/passes/RuntimeCalls.cpp
    tilewright-cc/tilewright-cc.cpp
    ttmlir-compile/ttmlir-compile.cpp
    ttmlir-lsp-server/Completion.cpp
    ttmlir-lsp-server/Document.cpp
    ttmlir-lsp-server/ttmlir-lsp-server.cpp
    ttmlir-opt/ttmlir-opt.cpp
    ttmlir-translate/ttmlir-translate.cpp)
  target_link_libraries(TilewrightTools PRIVATE TilewrightCompiler)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
  set_target_properties(TilewrightTools PROPERTIES LINK_DEPENDS ${exports})
  target_link_options(TilewrightTools PRIVATE
    LINKER:--version-script=${exports},--gc-sections,--no-undefined,--as-needed)

  list(REMOVE_ITEM LLVM_TARGETS_TO_BUILD X86)
  list(TRANSFORM LLVM_TARGETS_TO_BUILD REPLACE ".+" "LEAVE_OUT(\\0)\n")
  string(JOIN "" rows ${LLVM_TARGETS_TO_BUILD})
  file(CONFIGURE OUTPUT OtherProcessors.inc CONTENT "${rows}")

  # Makes the program `name`, which calls the library's function `entry`.
  function(tilewright_tool name entry)
    add_executable(${name} Main.cpp)
    target_compile_definitions(${name} PRIVATE TILEWRIGHT_ENTRY=${entry})
    target_link_libraries(${name} PRIVATE TilewrightTools)
  endfunction()
  tilewright_tool(tilewright-cc runKernelCompiler)
  tilewright_tool(ttmlir-compile runCompile)
  tilewright_tool(ttmlir-lsp-server runLanguageServer)
  tilewright_tool(ttmlir-opt runOpt)
  tilewright_tool(ttmlir-translate runTranslate)

  include(tilewright-cc/StandardHeaders.cmake)
endif()

if(TILEWRIGHT_BUILD_RUNTIME)
  add_subdirectory(gdb)
  add_subdirectory(ttrt)
endif()
