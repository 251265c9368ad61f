#ifndef TILEWRIGHT_TT_ENUM_TD
#define TILEWRIGHT_TT_ENUM_TD

include "mlir/IR/EnumAttr.td"

// An enum whose cases, given as [symbol, keyword], count from zero.
class TT_Enum<string name, string summary, string ns, list<list<string>> cases>
    : I32Enum<name, summary,
              !foreach(i, !range(cases),
                       I32EnumCase<cases[i][0], i, cases[i][1]>)> {
  let cppNamespace = ns;
}

#endif
