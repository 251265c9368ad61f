#ifndef TILEWRIGHT_CORE_OPS_TD
#define TILEWRIGHT_CORE_OPS_TD

include "compiler/Dialect/Core/CoreBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Core_Op<string mnemonic, string text, dag inputs, list<Trait> traits = []>
    : Op<Core_Dialect, mnemonic, [Pure] # traits> {
  let summary = text;
  let arguments = inputs;
  let results = (outs TT_Tensor:$result);
  let hasVerifier = 1;
}

defvar kSignature = " attr-dict `:` functional-type(operands, results)";

def Core_ConstantOp : Core_Op<"constant", "A tensor of given values",
    (ins ElementsAttr:$value),
    [ConstantLike, AllTypesMatch<["value", "result"]>]> {
  let builders = [OpBuilder<(ins "DenseElementsAttr":$value), [{
    build($_builder, $_state, value.getType(), value);
  }]>];
  let assemblyFormat = "$value attr-dict";
  let hasFolder = 1;
}

def Core_ElementwiseOp : Core_Op<"elementwise",
    "Applies a primitive to each element",
    (ins Core_FnAttr:$fn, Variadic<TT_Tensor>:$inputs)> {
  let description = [{
    The operands have the result's shape.

    ```mlir
    %sum = core.elementwise add %x, %y : tensor<4xf32>
    %less = core.elementwise lt %x, %y
        : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    ```

    | Primitive | Gives | Takes | On the device |
    |---|---|---|---|
    }] # !interleave(!foreach(row, Core_Primitives,
      "| `" # row.name # "` | " # !subst("|", "\\|", row.summary) # " | " #
      row.operands.cppName # " | " # !if(!empty(row.sfpu), "from others", "yes") # " |"),
      "\n    ");
  let assemblyFormat = [{
    `` $fn $inputs attr-dict `:`
    custom<Signature>(ref($inputs), type($inputs), type($result))
  }];
  let hasFolder = 1;
  let hasCanonicalizer = 1;
  let extraClassDeclaration = [{
    static ArrayRef<Primitive> getPrimitives();
  }];
  let extraClassDefinition =
    "ArrayRef<Primitive> $cppClass::getPrimitives() {\n"
    "  using enum Primitive::Operands;\n"
    "  using enum Primitive::Trait;\n"
    "  static constexpr Primitive kRows[] = {" #
    !interleave(!foreach(row, Core_Primitives,
      "{" # row.arity # ", " # row.operands.cppName # ", " #
      !if(!empty(row.sfpu), "std::nullopt",
          "describe(::tw::detail::Op::" # row.sfpu # ")") #
      ", " # row.roundings # ", 0" #
      !foldl("", row.traits, all, trait, all # " | " # trait.cppName) # "}"),
      ",\n") #
    "};\n  return kRows;\n}";
}

def Core_ReduceOp : Core_Op<"reduce", "Combines the elements along some axes",
    (ins Core_Combiner:$fn, TT_Tensor:$input, DenseI64ArrayAttr:$axes)> {
  let description = [{
    The axes are in ascending order, and stay in the result with length 1.
    16-bit floats accumulate in f32.
  }];
  let assemblyFormat = !strconcat("`` $fn $input `over` $axes", kSignature);
  let hasFolder = 1;
  let extraClassDeclaration = [{
    /// The elements that go into each of the result's.
    int64_t countTerms();
  }];
}

def Core_ContractOp : Core_Op<"contract", "A batch of matrix products",
    (ins TT_Tensor:$lhs, TT_Tensor:$rhs, UnitAttr:$unchecked_rhs)> {
  let description = [{
    Takes `[batch..., M, K]` and `[batch..., K, N]` to `[batch..., M, N]`. 16-bit
    floats accumulate in f32, which the result may be. Any other order of axes
    is a `remap`, which becomes part of how the operands are read. With
    `unchecked_rhs`, a column of `rhs` that is not finite may give anything.
  }];
  let assemblyFormat = !strconcat("$lhs `,` $rhs", kSignature);
  let extraClassDeclaration = [{
    int64_t getDepth() { return getLhs().getType().getShape().back(); }
    /// Whether it gives f32 or f16, and the matrix unit is too coarse for it.
    bool isExact();
    /// The format of its rhs, if that is a weight to be stored as block floats.
    std::optional<DataType> getBlockFloats();
    bool readsBlockFloats() { return getBlockFloats().has_value(); }
  }];
}

def Core_RemapOp : Core_Op<"remap", "Moves elements by index functions",
    (ins Variadic<TT_Tensor>:$sources, Variadic<TT_Tensor>:$indices,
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
    The input may spell the op `ttir.remap`.

    ```mlir
    %padded = core.remap %x, %zero
        by [affine_map<(i) -> (i - 1)>, affine_map<(i) -> ()>]
        if [affine_set<(i) : (i - 1 >= 0)>, affine_set<(i) : (0 == 0)>]
        : (tensor<4xf32>, tensor<f32>) -> tensor<5xf32>
    %rows = core.remap %table by [affine_map<(i, j)[row] -> (row, j)>]
        with %ids at [affine_map<(i, j) -> (i)>] limits [99]
        : (tensor<100x8xf32>, tensor<3xi32>) -> tensor<3x8xf32>
    ```
  }];
  let skipDefaultBuilders = 1;
  let builders = [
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
  let hasFolder = 1;
}

def Core_ScanOp : Core_Op<"scan", "Running sums or products along an axis",
    (ins Core_Combiner:$fn, TT_Tensor:$input, I64Attr:$axis)> {
  let assemblyFormat = !strconcat("`` $fn $input `along` $axis", kSignature);
}

def Core_SortOp : Core_Op<"sort",
    "Sorts along an axis; ties keep their order, and NaN is the greatest",
    (ins TT_Tensor:$input, I64Attr:$axis, UnitAttr:$descending)> {
  let results = (outs TT_Tensor:$values, StaticShapeTensorOf<[I32]>:$indices);
  let assemblyFormat =
    !strconcat("$input `along` $axis (`descending` $descending^)?", kSignature);
}

def Core_ScatterOp : Core_Op<"scatter", "Writes elements where others say",
    (ins OptionalAttr<Core_Combiner>:$fn, TT_Tensor:$input,
         StaticShapeTensorOf<[I64]>:$positions, TT_Tensor:$updates,
         I64Attr:$axis)> {
  let description = [{
    Each update goes to its own index, but for `axis`, along which it goes to its
    position. It replaces the element there, or `fn` combines the two. Updates
    apply in row-major order, and those out of range are dropped.
  }];
  let assemblyFormat =
    !strconcat("$updates `into` $input `at` $positions `along` $axis (`by` `` $fn^)?", kSignature);
}

def Core_ToLayoutOp : Core_Op<"to_layout",
    "The same elements, stored as the result type's encoding says",
    (ins TT_Tensor:$input)> {
  let assemblyFormat = !strconcat("$input", kSignature);
}

#endif
