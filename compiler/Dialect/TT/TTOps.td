#ifndef TILEWRIGHT_TT_OPS_TD
#define TILEWRIGHT_TT_OPS_TD

include "compiler/Dialect/TT/TTAttrs.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def TT_RegionOp : Op<TT_Dialect, "region", [
    IsolatedFromAbove, Pure, AttrSizedOperandSegments, SingleBlock]> {
  let summary = "Core TTIR ops that become one dispatch";
  let description = [{
    The body computes on plain tensors, whatever layouts the operands and the
    result have; one that yields its argument changes only the layout. `output`
    is the buffer that receives the result, once memory is allocated.
  }];
  let arguments = (ins Variadic<AnyStaticShapeTensor>:$inputs,
                       Optional<AnyStaticShapeTensor>:$output);
  let results = (outs AnyStaticShapeTensor:$result);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    (`ins` `(` $inputs^ `:` type($inputs) `)`)?
    (`outs` `(` $output^ `:` type($output) `)`)?
    attr-dict-with-keyword $bodyRegion `->` type($result)
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    Value getYielded();
  }];
}

def TT_YieldOp : Op<TT_Dialect, "yield", [
    Pure, Terminator, HasParent<"RegionOp">]> {
  let summary = "Gives a region its result";
  let arguments = (ins AnyStaticShapeTensor:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

#endif
