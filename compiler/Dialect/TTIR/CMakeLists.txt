tilewright_tablegen(TTIRBase.td
  "TTIRDialect.h.inc -gen-dialect-decls" "TTIRDialect.cpp.inc -gen-dialect-defs")
foreach(family TTIROps ElementwiseOps CompositeOps)
  tilewright_tablegen(${family}.td
    "${family}.h.inc -gen-op-decls" "${family}.cpp.inc -gen-op-defs")
endforeach()

tilewright_compiler_sources(
  CompositeOps.cpp
  CompositeVerifiers.cpp
  Elements.cpp
  ElementwiseOps.cpp
  Shapes.cpp
  TTIRDialect.cpp
  TTIROps.cpp
  Views.cpp
  Windows.cpp)
