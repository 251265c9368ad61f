tilewright_tablegen(TTIRBase.td
  "TTIRDialect.h.inc -gen-dialect-decls -dialect=ttir"
  "TTIRDialect.cpp.inc -gen-dialect-defs -dialect=ttir"
  "TTIRInterfaces.h.inc -gen-op-interface-decls"
  "TTIRInterfaces.cpp.inc -gen-op-interface-defs")
foreach(family TTIROps ElementwiseOps CompositeOps)
  tilewright_tablegen(${family}.td
    "${family}.h.inc -gen-op-decls" "${family}.cpp.inc -gen-op-defs")
endforeach()

tilewright_compiler_sources(
  AttentionVerifiers.cpp
  CompositeOps.cpp
  CompositeVerifiers.cpp
  ElementwiseOps.cpp
  ShapeRules.cpp
  TTIRDialect.cpp
  TTIROps.cpp
  Views.cpp
  Windows.cpp)
