#ifndef TILEWRIGHT_TT_OPS_TD
#define TILEWRIGHT_TT_OPS_TD

include "compiler/Dialect/TT/TTAttrs.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def TT_RegionOp : Op<TT_Dialect, "region", [
    IsolatedFromAbove, Pure, SingleBlock]> {
  let summary = "Core ops that become one dispatch";
  let description = [{
    The body computes on plain tensors, whatever layouts the operands and the
    result have; one that yields its argument changes only the layout.
  }];
  let arguments = (ins Variadic<AnyStaticShapeTensor>:$inputs);
  let results = (outs AnyStaticShapeTensor:$result);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    (`ins` `(` $inputs^ `:` type($inputs) `)`)?
    attr-dict-with-keyword $bodyRegion `->` type($result)
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    Value getYielded();
  }];
}

def TT_RepackOp : Op<TT_Dialect, "repack", [Pure]> {
  let summary = "Changes a tensor to or from the form that the device keeps";
  let description = [{
    It becomes part of a transfer. Elements stay in row-major order, and the
    result has as many as it has room for, followed by zeros. They convert to its
    type, except that `word` picks the low (0) or the high (1) half of
    a 64-bit integer, and `high` supplies the high halves of a result. A layout
    on its result asks for a copy of an argument in that.
  }];
  let arguments = (ins AnyStaticShapeTensor:$input,
                       Optional<AnyStaticShapeTensor>:$high,
                       OptionalAttr<I32Attr>:$word);
  let results = (outs AnyStaticShapeTensor:$result);
  let builders = [OpBuilder<(ins "Type":$type, "Value":$input), [{
    build($_builder, $_state, type, input, Value(), IntegerAttr());
  }]>];
  let assemblyFormat = [{
    $input (`high` $high^)? (`word` $word^)? attr-dict `:`
    functional-type(operands, $result)
  }];
  let hasVerifier = 1;
}

def TT_YieldOp : Op<TT_Dialect, "yield", [
    Pure, Terminator, HasParent<"RegionOp">]> {
  let summary = "Gives a region its result";
  let arguments = (ins AnyStaticShapeTensor:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

#endif
