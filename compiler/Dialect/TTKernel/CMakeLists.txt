tilewright_tablegen(TTKernelOps.td
  "TTKernelDialect.h.inc -gen-dialect-decls"
  "TTKernelDialect.cpp.inc -gen-dialect-defs"
  "TTKernelEnums.h.inc -gen-enum-decls"
  "TTKernelEnums.cpp.inc -gen-enum-defs"
  "TTKernelAttrs.h.inc -gen-attrdef-decls"
  "TTKernelAttrs.cpp.inc -gen-attrdef-defs"
  "TTKernelTypes.h.inc -gen-typedef-decls"
  "TTKernelTypes.cpp.inc -gen-typedef-defs"
  "TTKernelInterfaces.h.inc -gen-op-interface-decls"
  "TTKernelInterfaces.cpp.inc -gen-op-interface-defs"
  "TTKernelOps.h.inc -gen-op-decls"
  "TTKernelOps.cpp.inc -gen-op-defs")

tilewright_compiler_sources(BufferSpace.cpp TTKernelAttrs.cpp TTKernelDialect.cpp)
