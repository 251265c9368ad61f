#ifndef TILEWRIGHT_TILE_OPS_TD
#define TILEWRIGHT_TILE_OPS_TD

include "compiler/Dialect/Tile/TileBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Tile_Op<string mnemonic, string text, dag inputs, list<Trait> traits = []>
    : Op<Tile_Dialect, mnemonic, traits> {
  let summary = text;
  let arguments = inputs;
}

defvar HasBody = SingleBlockImplicitTerminator<"YieldOp">;
defvar kIndex = (ins Variadic<Index>:$ivs, AffineMapAttr:$map);
defvar kIndexSyntax = " `` custom<Index>($ivs, $map) ";
class Tile_On<string thread>
    : DefaultValuedAttr<Tile_ThreadAttr, "::mlir::tt::tile::Thread::" # thread>;

// No more than a tile's first `rows` need be right.
defvar kRows = (ins DefaultValuedAttr<
    ConfinedAttr<I64Attr, [IntPositive, IntMaxValue<32>]>, "32">:$rows);

//===----------------------------------------------------------------------===//
// Structure
//===----------------------------------------------------------------------===//

def Tile_ProgramOp : Tile_Op<"program", "One dispatch",
    (ins Variadic<AnyStaticShapeTensor>:$inputs,
         Optional<AnyStaticShapeTensor>:$output,
         OptionalAttr<StrAttr>:$fidelity, UnitAttr:$fast_math,
         UnitAttr:$narrow_dst, UnitAttr:$approximate,
         OptionalAttr<I64Attr>:$l1_end, UnitAttr:$may_hand_over,
         OptionalAttr<TypedArrayAttrBase<TT_SourceOpAttr, "ops">>:$source_ops,
         OptionalAttr<StrAttr>:$source_function, UnitAttr:$has_infinity),
    [IsolatedFromAbove, Pure, AttrSizedOperandSegments, HasBody]> {
  let description = [{
    The body's arguments are the inputs, without their layouts. It has one
    `tile.parallel`, and may have `core.remap`s of the inputs to load from.

    `fidelity`, `fast_math` and `approximate` are as the compiler's options.
    `narrow_dst` halves DST's width and doubles its slots, and needs `fast_math`.
    Memory planning adds `output`, the buffer that the result goes to, and
    `l1_end`, where the tensors in L1 begin. The other attributes are those of
    `ttmetal.dispatch`.

    ```mlir
    %y = tile.program ins(%x : tensor<64x64xf32>) {
    ^bb0(%in: tensor<64x64xf32>):
      tile.parallel (%i < 2, %j < 2) {
        %0 = tile.load %in[%i, %j] : tensor<64x64xf32> -> !tile.pages<f32>
        %1 = tile.unpack %0[0] : !tile.pages<f32> -> !tile.dst<f32>
        %2 = tile.apply exp %1 : !tile.dst<f32>
        %3 = tile.pack %2 : !tile.dst<f32> -> !tile.pages<f32>
        tile.store %3 at[%i, %j] : !tile.pages<f32>
      }
    } -> tensor<64x64xf32>
    ```
  }];
  let results = (outs AnyStaticShapeTensor:$result);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let builders = [OpBuilder<(ins "Type":$type, "ValueRange":$inputs), [{
    $_state.addTypes(type);
    $_state.addOperands(inputs);
    $_state.addRegion();
    $_state.getOrAddProperties<Properties>().operandSegmentSizes = {
        static_cast<int32_t>(inputs.size()), 0};
  }]>];
  let skipDefaultBuilders = 1;
  let assemblyFormat = [{
    (`ins` `(` $inputs^ `:` type($inputs) `)`)?
    (`outs` `(` $output^ `:` type($output) `)`)?
    attr-dict-with-keyword $bodyRegion `->` type($result)
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    ParallelOp getParallel();
    ttkernel::MathFidelity getMathFidelity();
    int64_t getSlotCount() { return getNarrowDst() ? 8 : 4; }
    /// What the circular buffers may take.
    int64_t getL1Bytes(const Target &target);
    /// The result's pages. An explicit layout has a grid of tiles for each shard.
    SmallVector<int64_t> getResultGrid();
  }];
}

class Tile_LoopOp<string mnemonic, string text, dag inputs, list<Trait> traits = []>
    : Tile_Op<mnemonic, text, !con((ins DenseI64ArrayAttr:$counts), inputs),
              [Tile_Loop, HasBody, RecursiveMemoryEffects] # traits> {
  let regions = (region SizedRegion<1>:$bodyRegion);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def Tile_ParallelOp : Tile_LoopOp<"parallel", "Work that the cores share",
    (ins OptionalAttr<DenseI64ArrayAttr>:$cores,
         OptionalAttr<I64Attr>:$swapped_columns), [HasParent<"ProgramOp">]> {
  let description = [{
    Once it has `cores`, the rows and columns of the grid to use, it has one
    variable or three. With three, the last two are a core's row and column in a
    *team*: a rectangle of cores that take the first variable's values together.

    The reader is on NoC 0 and the writer on NoC 1, except in the grid's last
    `swapped_columns`.
  }];
}

def Tile_ForOp : Tile_LoopOp<"for", "Steps in order, which may carry values",
    (ins Variadic<AnyTypeOf<[Tile_Dst, Tile_Pages]>>:$inits)> {
  let description = [{
    ```mlir
    %sum = tile.for (%j < 8) carry(%so_far = %zero) -> !tile.dst<f32> {
      ...
      tile.yield %next : !tile.dst<f32>
    }
    ```
  }];
  let results = (outs Variadic<AnyTypeOf<[Tile_Dst, Tile_Pages]>>:$results);
  let extraClassDeclaration = [{
    Block::BlockArgListType getCarried() {
      return getBody()->getArguments().drop_front(getCounts().size());
    }
  }];
}

def Tile_LimitOp : Tile_Op<"limit", "Ends the loop around it early", kIndex,
    [Pure, Tile_Indexed, HasParent<"ForOp">]> {
  let description = [{
    The loop has one variable, and takes no more steps than the index says. That
    is at least 1, and in the variables of the loops further out.
  }];
  let assemblyFormat = !strconcat(kIndexSyntax, "attr-dict");
  let hasVerifier = 1;
}

def Tile_CollectOp : Tile_LoopOp<"collect", "Joins what each step loads or packs",
    (ins Optional<Tile_Pages>:$onto)> {
  let description = [{
    The result may have room for more than the steps give. With `onto`, the
    packer adds to those pages, which the result takes over.

    ```mlir
    %row = tile.collect (%k < 4) -> !tile.pages<bf16, 4> {
      %0 = tile.load %in[%i, %k] : tensor<64x128xbf16> -> !tile.pages<bf16>
      tile.yield %0 : !tile.pages<bf16>
    }
    ```
  }];
  let results = (outs Tile_Pages:$result);
  let extraClassDeclaration = [{
    /// The load or the pack of each step.
    Operation *getPiece() {
      return getBody()->getTerminator()->getOperand(0).getDefiningOp();
    }
  }];
}

def Tile_YieldOp : Tile_Op<"yield", "Ends a body",
    (ins Variadic<AnyTypeOf<[Tile_Dst, Tile_Pages]>>:$values), [Pure, Terminator]> {
  let builders = [OpBuilder<(ins), [{ /* Nothing is yielded. */ }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Tile_SyncOp : Tile_Op<"sync", "One thread's step of a handshake",
    (ins Tile_ThreadAttr:$thread, Tile_SyncAttr:$step,
         OptionalAttr<TypeAttrOf<Tile_Pages>>:$pages)> {
  let description = [{ The four steps on a circular buffer name their pages. }];
  let assemblyFormat = "`` $thread `` $step (`of` $pages^)? attr-dict";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Data movement
//===----------------------------------------------------------------------===//

def Tile_LoadOp : Tile_Op<"load", "Brings one tile of a tensor into L1",
    !con((ins AnyStaticShapeTensor:$source), kIndex,
         (ins Tile_On<"Reader">:$thread, OptionalAttr<Tile_LineAttr>:$zero,
              OptionalAttr<DenseI64ArrayAttr>:$grid, UnitAttr:$first_row,
              UnitAttr:$first_column)), [Pure, Tile_Indexed]> {
  let description = [{
    The index counts tiles along the last two axes. Only in a program that has
    its `cores` may it pass the end, and it then reads zeros. A 64-bit tensor
    is narrowed to 32 bits, which its integers must fit. With `grid`, the tensor's tiles are seen, in order, as a grid of that
    shape. `zero rows` clears the rows past the tensor's last,
    and `zero columns` the columns. `first_row` and
    `first_column` say that no more of the tile is needed.
  }];
  let results = (outs Tile_Pages:$result);
  let assemblyFormat = !strconcat("$source", kIndexSyntax, [{
    (`zero` `` $zero^)? (`on` `` $thread^)? attr-dict `:` type($source) `->`
    qualified(type($result))
  }]);
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Where each element of the source is in the program's inputs.
    Access getAccess();
    SmallVector<int64_t> getTileGrid();
  }];
}

def Tile_StoreOp : Tile_Op<"store", "Writes tiles of the result",
    !con((ins Tile_Pages:$pages), kIndex,
         (ins Tile_On<"Writer">:$thread, OptionalAttr<DenseI64ArrayAttr>:$grid,
              DefaultValuedAttr<ConfinedAttr<I64Attr, [IntPositive]>, "1">:$columns)),
    [Tile_Indexed]> {
  let description = [{
    The pages are a block with that many `columns`, and the index is its first
    tile's. Tiles past the end are dropped. `grid` is as for a load.
  }];
  let assemblyFormat = !strconcat("$pages `at`", kIndexSyntax, [{
    (`on` `` $thread^)? attr-dict `:` qualified(type($pages))
  }]);
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    SmallVector<int64_t> getTileGrid();
  }];
}

def Tile_ResultOp : Tile_Op<"result", "The program's result, to scatter to",
    (ins), [Pure, HasParent<"ProgramOp">]> {
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Tile_ScatterOp : Tile_Op<"scatter", "Writes a tile through a remap",
    !con((ins Tile_Pages:$pages, AnyStaticShapeTensor:$view), kIndex),
    [Tile_Indexed]> {
  let description = [{
    Each element goes to where `view` would read it, and is dropped where that
    gives a constant. So are tiles past the end. The view is a remap of
    `tile.result`, or of an input, which the program then updates in place and
    gives as its result. The NoC must be able to deliver its runs.
  }];
  let assemblyFormat = !strconcat("$pages `to` $view", kIndexSyntax, [{
    attr-dict `:` qualified(type($pages)) `,` type($view)
  }]);
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    Access getAccess() { return Access::ofRemap(getView().getDefiningOp()); }
    /// The input that it updates, if any.
    BlockArgument getUpdated() {
      return dyn_cast<BlockArgument>(getView().getDefiningOp()->getOperand(0));
    }
  }];
}

def Tile_GatherOp : Tile_Op<"gather", "Joins what the cores of a team packed",
    !con((ins Tile_Pages:$pages, Tile_LineAttr:$along, UnitAttr:$for_first), kRows), [Pure]> {
  let description = [{
    Each core of a row or a column of the team gets the pages of all, in order.
    With `for_first`, the others get garbage.
  }];
  let results = (outs Tile_Pages:$result);
  let assemblyFormat = [{
    $pages `along` `` $along attr-dict `:` qualified(type($pages)) `->`
    qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Tile_MulticastOp : Tile_Op<"multicast", "Shares a block within a team",
    (ins Tile_Pages:$pages, Tile_LineAttr:$along),
    [Pure, AllTypesMatch<["pages", "result"]>]> {
  let description = [{
    It follows a `tile.collect` of loads, which only the first core of each row
    or column of the team then runs.
  }];
  let results = (outs Tile_Pages:$result);
  let assemblyFormat = "$pages `along` `` $along attr-dict `:` qualified(type($pages))";
  let hasVerifier = 1;
}

def Tile_IfChangedOp : Tile_Op<"if_changed",
    "Runs its body unless a tile is all from a remap's last source",
    !con((ins AnyStaticShapeTensor:$source), kIndex), [Tile_Indexed, HasBody]> {
  let description = [{
    With it, an update in place skips the tiles that stay as they are. The body
    is the load of that tile and its store, on one thread.
  }];
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = !strconcat("$source", kIndexSyntax,
                       "attr-dict `:` type($source) $bodyRegion");
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    LoadOp getLoad();
  }];
}

def Tile_PackOp : Tile_Op<"pack", "Writes tiles from DST to L1",
    (ins Tile_Dst:$input), [Pure]> {
  let description = [{ The packer itself can round f32 to bf16. }];
  let results = (outs Tile_Pages:$result);
  let assemblyFormat = [{
    $input attr-dict `:` qualified(type($input)) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Math
//===----------------------------------------------------------------------===//

// The result takes the slots of the first operand in DST, if there is one.
class Tile_DstOp<string mnemonic, string text, dag inputs, list<Trait> traits = []>
    : Tile_Op<mnemonic, text, !con(inputs, (ins OptionalAttr<I64Attr>:$slot), kRows),
              [Pure] # traits> {
  let results = (outs Tile_Dst:$result);
}

class Tile_InPlaceOp<string mnemonic, string text, dag inputs, string syntax,
                     list<Trait> traits = []>
    : Tile_DstOp<mnemonic, text, !con((ins Tile_Dst:$input), inputs),
                 [AllTypesMatch<["input", "result"]>] # traits> {
  let assemblyFormat = syntax # " attr-dict `:` qualified(type($input))";
}

def Tile_UnpackOp : Tile_DstOp<"unpack", "Copies tiles from L1 to DST",
    !con((ins Tile_Pages:$pages), kIndex, (ins UnitAttr:$transposed)),
    [Tile_Indexed]> {
  let description = [{
    A program that transposes moves bf16 as bits. It needs `narrow_dst`, and can
    do no other math.
  }];
  let assemblyFormat = !strconcat("$pages", kIndexSyntax, [{
    (`transposed` $transposed^)? attr-dict `:` qualified(type($pages)) `->`
    qualified(type($result))
  }]);
  let hasVerifier = 1;
}

def Tile_FillOp : Tile_DstOp<"fill", "Tiles of one value",
    (ins TypedAttrInterface:$value, UnitAttr:$cleared)> {
  let description = [{
    `cleared` says that the slots are zeros already, as a product finds them.
  }];
  let assemblyFormat = "`(` $value `)` attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Tile_CopyOp : Tile_InPlaceOp<"copy", "The same tiles, in other slots",
    (ins), "$input">;

def Tile_ApplyOp : Tile_DstOp<"apply", "A primitive of `core.elementwise`",
    (ins Core_FnAttr:$fn, Variadic<Tile_Dst>:$inputs, UnitAttr:$plain)> {
  let description = [{
    `plain` arithmetic need not keep the sign of zero, nor a plain maximum or
    relu a negative NaN. Types
    that differ are all spelt out: `tile.apply typecast %x : (!tile.dst<f32>) -> !tile.dst<bf16>`.
  }];
  let assemblyFormat = [{
    `` $fn $inputs attr-dict `:`
    custom<Signature>(ref($inputs), type($inputs), type($result))
  }];
  let hasVerifier = 1;
}

def Tile_BroadcastOp : Tile_InPlaceOp<"broadcast",
    "Copies the first row or column to all", (ins Tile_LineAttr:$lines),
    "$input `to` `` $lines"> {
  let description = [{ `to rows` makes every row equal to the first. }];
}

def Tile_ReduceOp : Tile_InPlaceOp<"reduce",
    "Combines a tile's rows or columns, and leaves the result in each",
    (ins Core_Combiner:$fn, Tile_LineAttr:$lines), "`` $fn $input `over` `` $lines"> {
  let description = [{
    `over columns` gives one result for each row, as a softmax needs.
  }];
}

def Tile_MaskOp : Tile_InPlaceOp<"mask", "Gives a tile's padding a value",
    !con(kIndex, (ins DenseI64ArrayAttr:$size, TypedAttrInterface:$value)),
    !strconcat("$input `at`", kIndexSyntax, "`of` $size `with` `(` $value `)`"),
    [Tile_Indexed]> {
  let description = [{
    The index is the first tile's, in a matrix of `size` elements, and any others
    follow it in its row. A tile past the end is all padding.
  }];
  let hasVerifier = 1;
}

def Tile_BandOp : Tile_InPlaceOp<"band", "Keeps some diagonals of a matrix",
    !con(kIndex, (ins I64Attr:$least, I64Attr:$most, F32Attr:$value)),
    !strconcat("$input `at`", kIndexSyntax, "`from` $least `to` $most `with` $value"),
    [Tile_Indexed]> {
  let description = [{
    The index is as for a mask. An element whose column less its row is outside
    `least` to `most` becomes `value`.
  }];
  let hasVerifier = 1;
}

def Tile_ExpBelowOp : Tile_DstOp<"exp_below",
    "`exp((input - top) * scale)` to 13 bits",
    (ins Tile_Dst:$input, Tile_Dst:$top, F32Attr:$scale),
    [AllTypesMatch<["input", "result"]>]> {
  let description = [{
    `top` is one tile, for all of `input`. Where it is not finite, or is the
    less, the result may be anything.
  }];
  let assemblyFormat = [{
    $input `,` $top `times` $scale attr-dict `:` qualified(type($input)) `,`
    qualified(type($top))
  }];
  let hasVerifier = 1;
}

def Tile_ProductOp : Tile_DstOp<"product", "Adds a matrix product to tiles in DST",
    !con((ins Tile_Dst:$input, Tile_Pages:$lhs, Tile_Pages:$rhs), kIndex,
         (ins UnitAttr:$transposed, UnitAttr:$unchecked_rhs,
              DefaultValuedAttr<ConfinedAttr<I64Attr, [IntPositive]>, "1">:$columns,
              DefaultValuedAttr<ConfinedAttr<I64Attr, [IntPositive]>, "1">:$stride)),
    [Tile_Indexed, AllTypesMatch<["input", "result"]>]> {
  let description = [{
    On the matrix unit. The index picks a tile of `lhs` and one of `rhs`, which
    may be `transposed`. Several slots are a block with that many `columns`. Its
    tiles of `rhs` are adjacent, and those of `lhs` are `stride` apart.
    `unchecked_rhs` is as for `core.contract`.
  }];
  let assemblyFormat = !strconcat("$input `+` $lhs `*` $rhs", kIndexSyntax, [{
    (`transposed` $transposed^)? attr-dict `:` qualified(type($input)) `,`
    qualified(type($lhs)) `,` qualified(type($rhs))
  }]);
  let hasVerifier = 1;
}

def Tile_ExactProductOp : Tile_DstOp<"exact_product", "The same in true f32",
    !con((ins Tile_Dst:$input, Tile_Dst:$lhs, Tile_Dst:$rhs), kIndex,
         (ins DenseI64ArrayAttr:$size)),
    [Tile_Indexed, AllTypesMatch<["input", "lhs", "rhs", "result"]>]> {
  let description = [{
    On the SFPU, where it takes all four slots. `size` is the lhs matrix's, in
    elements, and the index is the step along K, in tiles. Padding is left out.
  }];
  let assemblyFormat = !strconcat("$input `+` $lhs `*` $rhs `at`", kIndexSyntax,
                       "`of` $size attr-dict `:` qualified(type($input))");
  let hasVerifier = 1;
}

def Tile_FlagOp : Tile_DstOp<"flag",
    "Puts a NaN in each row or column in which `data` is not finite",
    (ins Tile_Dst:$input, Tile_Dst:$data, Optional<Tile_Dst>:$more,
         Tile_LineAttr:$lines), [AllTypesMatch<["input", "data", "result"]>,
    OptionalTypesMatchWith<"`more` is like `data`", "data", "more", "$_self">]> {
  let assemblyFormat = [{
    `` $lines `of` $data (`,` $more^)? `in` $input attr-dict `:`
    qualified(type($input)) (`,` type($more)^)?
  }];
}

def Tile_FinishOp : Tile_DstOp<"finish",
    "Turns the infinities of a guarded product into NaN, and rounds",
    (ins Tile_Dst:$input)> {
  let assemblyFormat = [{
    $input attr-dict `:` qualified(type($input)) `->` qualified(type($result))
  }];
}

def Tile_EncodeOp : Tile_InPlaceOp<"encode",
    "Readies bf16 to be packed as integers, which keeps NaN and -0", (ins), "$input">;

#endif
