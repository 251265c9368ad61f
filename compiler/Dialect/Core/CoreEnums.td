#ifndef TILEWRIGHT_CORE_ENUMS_TD
#define TILEWRIGHT_CORE_ENUMS_TD

include "compiler/Dialect/Core/Primitives.td"
include "compiler/Dialect/TT/TTEnum.td"

def Core_Fn : TT_Enum<"Fn", "elementwise primitive", "::mlir::tt::core",
                      !foreach(row, Core_Primitives, [row.symbol, row.name])>;

#endif
