tilewright_tablegen(TTOps.td
  "TTDialect.h.inc -gen-dialect-decls -dialect=tt"
  "TTDialect.cpp.inc -gen-dialect-defs -dialect=tt"
  "TTEnums.h.inc -gen-enum-decls"
  "TTEnums.cpp.inc -gen-enum-defs"
  "TTAttrs.h.inc -gen-attrdef-decls -attrdefs-dialect=tt"
  "TTAttrs.cpp.inc -gen-attrdef-defs -attrdefs-dialect=tt"
  "TTTypes.h.inc -gen-typedef-decls -typedefs-dialect=tt"
  "TTTypes.cpp.inc -gen-typedef-defs -typedefs-dialect=tt"
  "TTOps.h.inc -gen-op-decls"
  "TTOps.cpp.inc -gen-op-defs")

tilewright_compiler_sources(
  DeviceLayout.cpp Programs.cpp Tags.cpp Target.cpp TTAttrs.cpp TTDialect.cpp)
