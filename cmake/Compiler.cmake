# Finds MLIR, and defines how a folder of compiler/ joins the one library.
find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

function(tilewright_compiler_sources)
  target_sources(TilewrightCompiler PRIVATE ${ARGN})
endfunction()

# tilewright_tablegen(File.td "Out.h.inc -gen-op-decls" ...) runs mlir-tblgen
# once for each quoted argument.
function(tilewright_tablegen definitions)
  set(LLVM_TARGET_DEFINITIONS ${definitions})
  foreach(rule IN LISTS ARGN)
    separate_arguments(rule UNIX_COMMAND ${rule})
    mlir_tablegen(${rule} -I${PROJECT_SOURCE_DIR} -I${MLIR_INCLUDE_DIRS})
  endforeach()
  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR}
       ${CMAKE_CURRENT_SOURCE_DIR}/${definitions})
  string(MAKE_C_IDENTIFIER ${path} target)
  add_custom_target(${target} DEPENDS ${TABLEGEN_OUTPUT})
  add_dependencies(TilewrightCompiler ${target})
endfunction()
