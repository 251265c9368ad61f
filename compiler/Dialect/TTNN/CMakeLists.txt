tilewright_tablegen(TTNNOps.td
  "TTNNDialect.h.inc -gen-dialect-decls"
  "TTNNDialect.cpp.inc -gen-dialect-defs"
  "TTNNEnums.h.inc -gen-enum-decls"
  "TTNNEnums.cpp.inc -gen-enum-defs"
  "TTNNAttrs.h.inc -gen-attrdef-decls"
  "TTNNAttrs.cpp.inc -gen-attrdef-defs"
  "TTNNTypes.h.inc -gen-typedef-decls"
  "TTNNTypes.cpp.inc -gen-typedef-defs"
  "TTNNOps.h.inc -gen-op-decls"
  "TTNNOps.cpp.inc -gen-op-defs")

tilewright_compiler_sources(LibraryOps.cpp TTNNDialect.cpp)
