tilewright_tablegen(CoreOps.td
  "CoreDialect.h.inc -gen-dialect-decls -dialect=core"
  "CoreDialect.cpp.inc -gen-dialect-defs -dialect=core"
  "CoreAttrs.h.inc -gen-attrdef-decls -attrdefs-dialect=core"
  "CoreAttrs.cpp.inc -gen-attrdef-defs -attrdefs-dialect=core"
  "CoreOps.h.inc -gen-op-decls"
  "CoreOps.cpp.inc -gen-op-defs")
tilewright_tablegen(CoreEnums.td
  "CoreEnums.h.inc -gen-enum-decls" "CoreEnums.cpp.inc -gen-enum-defs")

tilewright_compiler_sources(
  Access.cpp CoreDialect.cpp CoreFolds.cpp CoreOps.cpp Formula.cpp
  GraphBuilder.cpp)
