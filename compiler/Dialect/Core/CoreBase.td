#ifndef TILEWRIGHT_CORE_BASE_TD
#define TILEWRIGHT_CORE_BASE_TD

include "compiler/Dialect/Core/CoreEnums.td"
include "compiler/Dialect/TT/TTBase.td"

def Core_Dialect : Dialect {
  let name = "core";
  let cppNamespace = "::mlir::tt::core";
  let summary = "The few ops that every pass reads, for the device or the CPU";
  let description = [{
    Nothing is implicit: operands of one op have one element type, no op
    broadcasts or converts unless that is all it does, and axes count from the
    front. Every op rounds to its result's type. Control flow is `scf.while` and
    `scf.if`.

    There is no op for what others compose. Softmax is reductions and
    elementwise ops, and a convolution is a `remap` and a `contract`. The ops are
    not linalg's, since the device needs guarded and indirect index functions,
    which linalg cannot compose. That also keeps the CPU path, which does use
    linalg, an independent check on the device.
  }];
  let hasConstantMaterializer = 1;
  let useDefaultAttributePrinterParser = 1;
}

def Core_FnAttr : EnumAttr<Core_Dialect, Core_Fn, "fn">;

def Core_Combiner : ConfinedAttr<Core_FnAttr, [AttrConstraint<
    CPred<"::mlir::tt::core::isCombiner("
          "::llvm::cast<::mlir::tt::core::FnAttr>($_self).getValue())">,
    "that is add, multiply, maximum or minimum">]>;

#endif
