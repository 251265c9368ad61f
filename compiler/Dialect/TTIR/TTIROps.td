// The ops that decomposition leaves, apart from the elementwise ones.

#ifndef TILEWRIGHT_TTIR_OPS
#define TILEWRIGHT_TTIR_OPS

include "compiler/Dialect/TTIR/TTIRBase.td"

def TTIR_SumOp : TTIR_ReductionOp<"sum", "Sum over axes">;
def TTIR_ProdOp : TTIR_ReductionOp<"prod", "Product over axes">;
def TTIR_MaxOp : TTIR_ReductionOp<"max", "Maximum over axes">;
def TTIR_MinOp : TTIR_ReductionOp<"min", "Minimum over axes">;

def TTIR_MatmulOp : TTIR_CheckedOp<"matmul", "Matrix product",
    (ins TTIR_Tensor:$a, TTIR_Tensor:$b, TTIR_BoolOr<"false">:$transpose_a,
         TTIR_BoolOr<"false">:$transpose_b)> {
  let description = [{
    As `numpy.matmul`: leading axes are batches and broadcast, and an operand
    of rank 1 is a vector. `transpose_a` and `transpose_b` first swap an
    operand's last two axes. 16-bit floats accumulate in f32.
  }];
  let moreBuilders = [
    OpBuilder<(ins "Type":$type, "Value":$a, "Value":$b, "bool":$transposeA,
                   "bool":$transposeB)>];
}

def TTIR_ConstantOp : TTIR_CheckedOp<"constant", "A tensor of given values",
    (ins ElementsAttr:$value)> {
  let moreBuilders = [OpBuilder<(ins "DenseElementsAttr":$value)>];
}

def TTIR_ToLayoutOp : TTIR_CheckedOp<"to_layout",
    "The same elements, stored as the result type's encoding says",
    (ins TTIR_Tensor:$input)>;

def TTIR_RemapOp : TTIR_BareOp<"remap", "Moves elements by index functions",
    (ins Variadic<TTIR_Tensor>:$sources, Variadic<TTIR_Tensor>:$indices,
         AffineMapArrayAttr:$maps,
         TypedArrayAttrBase<IntegerSetAttr, "integer set array">:$guards,
         AffineMapArrayAttr:$index_maps, DenseI64ArrayAttr:$index_limits),
    [AttrSizedOperandSegments]> {
  let description = [{
    Every reshape, broadcast, slice, concatenation, pad, gather and window
    becomes this op, so that chains of them compose.

    The element at index `d` is `sources[i][maps[i](d, s)]` for the first `i`
    whose guard holds at `(d, s)`; the last guard always holds. There is a
    symbol for each index tensor: `s[k]` is `indices[k][index_maps[k](d)]`,
    clamped to lie from 0 to `index_limits[k]`.

    An index map must be in bounds everywhere, and a source's map wherever that
    source is chosen. The import proves it, or names an element that fails.

    ```mlir
    %padded = ttir.remap %x, %zero
        by [affine_map<(i) -> (i - 1)>, affine_map<(i) -> ()>]
        if [affine_set<(i) : (i - 1 >= 0)>, affine_set<(i) : (0 == 0)>]
        : (tensor<4xf32>, tensor<f32>) -> tensor<5xf32>
    %rows = ttir.remap %table by [affine_map<(i, j)[row] -> (row, j)>]
        with %ids at [affine_map<(i, j) -> (i)>] limits [99]
        : (tensor<100x8xf32>, tensor<3xi32>) -> tensor<3x8xf32>
    ```
  }];
  let builders = [
    OpBuilder<(ins "Type":$type, "Value":$source, "AffineMap":$map)>,
    OpBuilder<(ins "Type":$type, "ValueRange":$sources,
        "ArrayRef<AffineMap>":$maps, "ArrayRef<IntegerSet>":$guards,
        CArg<"ValueRange", "{}">:$indices,
        CArg<"ArrayRef<AffineMap>", "{}">:$indexMaps,
        CArg<"ArrayRef<int64_t>", "{}">:$indexLimits)>];
  let extraClassDeclaration = [{
    AffineMap getMap(unsigned source);
    IntegerSet getGuard(unsigned source);
    AffineMap getIndexMap(unsigned index);

    /// The guard that always holds.
    static IntegerSet getTrueGuard(MLIRContext *context, unsigned rank,
                                   unsigned symbols = 0);
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

#endif // TILEWRIGHT_TTIR_OPS
