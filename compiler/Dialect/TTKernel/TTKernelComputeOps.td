// The ops of compute kernels. Included by TTKernelOps.td.

class TTKernel_Compute<string header, string mnemonic, string text,
                       dag args = (ins), string function = mnemonic>
    : TTKernel_Call<"compute_kernel_api" # header # ".h", mnemonic, text, args,
                    (outs), function>;

def TTKernel_TileRegsAcquireOp : TTKernel_Compute<"/common",
  "tile_regs_acquire", "Waits for a free half of DST, for math">;
def TTKernel_TileRegsCommitOp : TTKernel_Compute<"/common",
  "tile_regs_commit", "Hands the half to the packer">;
def TTKernel_TileRegsWaitOp : TTKernel_Compute<"/common",
  "tile_regs_wait", "Waits for a committed half, for the packer">;
def TTKernel_TileRegsReleaseOp : TTKernel_Compute<"/common",
  "tile_regs_release", "Clears the half and frees it">;

def TTKernel_PackTileOp : TTKernel_Compute<"/common", "pack_tile",
  "Packs a DST slot into the next reserved page; the index is ignored",
  (ins I32:$slot, CB:$cb, Optional<I32>:$index)>;
def TTKernel_PackReconfigDataFormatOp : TTKernel_Compute<"/common",
  "pack_reconfig_data_format", "Gives the packer a buffer's format",
  (ins CB:$cb)>;
def TTKernel_PackReconfigL1AccOp : TTKernel_Compute<"/common",
  "pack_reconfig_l1_acc", "Makes the packer add to what L1 holds, or stop",
  (ins I32:$enabled)>;
def TTKernel_ReconfigDataFormatOp : TTKernel_CallBase<"reconfig_data_format",
  "Gives the unpackers two buffers' formats, which may be `integers`",
  (ins CB:$src_a, CB:$src_b, UnitAttr:$integers), (outs),
  [{getIntegers() ? "reconfig_data_format<true>" : "reconfig_data_format"}],
  [{"compute_kernel_api/common.h"}]>;

def TTKernel_UnaryOpInitCommonOp : TTKernel_Compute<
  "/eltwise_unary/eltwise_unary", "unary_op_init_common",
  "The full init for copies and SFPU work", (ins CB:$in, CB:$out)>;
def TTKernel_CopyTileInitOp : TTKernel_Compute<"/tile_move_copy",
  "copy_tile_init", "The short init for copy_tile", (ins CB:$cb)>;
def TTKernel_CopyTileOp : TTKernel_Compute<"/tile_move_copy", "copy_tile",
  "Copies a tile into a DST slot", (ins CB:$cb, I32:$tile, I32:$slot)>;

def TTKernel_CopyBf16InitOp : TTKernel_Call<"tilewright/sfpu.h",
    "copy_bf16_init", "The short init for copy_bf16_tile", (ins CB:$cb), (outs),
    "tw::copy_bf16_init">;
def TTKernel_CopyBf16TileOp : TTKernel_Call<"tilewright/sfpu.h",
    "copy_bf16_tile", "As copy_tile, but keeps NaN and -0",
    (ins CB:$cb, I32:$tile, I32:$slot), (outs), "tw::copy_bf16_tile">;

def TTKernel_BinaryOpInitCommonOp : TTKernel_Compute<"/eltwise_binary",
  "binary_op_init_common", "The full init for elementwise FPU work",
  (ins CB:$lhs, CB:$rhs, CB:$out)>;
foreach op = [["Add", "add"], ["Sub", "sub"], ["Mul", "mul"]] in {
  def TTKernel_#op[0]#TilesInitOp : TTKernel_Compute<"/eltwise_binary",
    op[1] # "_tiles_init", "The short init for " # op[1] # "_tiles",
    (ins CB:$lhs, CB:$rhs)>;
  def TTKernel_#op[0]#TilesOp : TTKernel_Compute<"/eltwise_binary",
    op[1] # "_tiles", "Elementwise " # op[1] # " of two tiles on the FPU",
    (ins CB:$lhs, CB:$rhs, I32:$lhs_tile, I32:$rhs_tile, I32:$slot)>;
}

def TTKernel_MatmulBlockInitOp : TTKernel_Compute<"/matmul", "mm_block_init",
  "The full init for matmul_block",
  (ins CB:$lhs, CB:$rhs, CB:$out, I32:$transpose, I32:$cols, I32:$rows,
       I32:$depth)>;
def TTKernel_MatmulBlockInitShortOp : TTKernel_Compute<"/matmul",
  "mm_block_init_short", "The short init for matmul_block",
  (ins CB:$lhs, CB:$rhs, I32:$transpose, I32:$cols, I32:$rows, I32:$depth)>;
def TTKernel_MatmulBlockOp : TTKernel_Compute<"/matmul", "matmul_block",
  "Adds one step of K to rows x cols slots; lhs rows are depth tiles apart",
  (ins CB:$lhs, CB:$rhs, I32:$lhs_tile, I32:$rhs_tile, I32:$slot,
       I32:$transpose, I32:$cols, I32:$rows, I32:$depth)>;

class TTKernel_ReduceOp<string mnemonic, string text, dag args, string leading>
    : TTKernel_CallBase<mnemonic, text,
        !con(args, (ins TTKernel_ReduceTypeAttr:$reduce_type,
                        TTKernel_ReduceDimAttr:$reduce_dim)), (outs),
        "\"" # mnemonic # "<" # leading #
        "\" + spellReduction(getReduceType(), getReduceDim()) + \">\"",
        "\"compute_kernel_api/reduce.h\"">;
def TTKernel_ReduceInitOp : TTKernel_ReduceOp<"reduce_init",
  "The full init for reduce_tile", (ins CB:$in, CB:$scaler, CB:$out), "true, ">;
def TTKernel_ReduceTileOp : TTKernel_ReduceOp<"reduce_tile",
  "Reduces a tile into a DST slot on the FPU",
  (ins CB:$in, CB:$scaler, I32:$tile, I32:$scaler_tile, I32:$slot), "">;

def TTKernel_TransposeInitOp : TTKernel_Compute<"/transpose_wh",
  "transpose_wh_init", "The full init for transpose_wh_tile",
  (ins CB:$in, CB:$out)>;
def TTKernel_TransposeTileOp : TTKernel_Compute<"/transpose_wh",
  "transpose_wh_tile", "Transposes a tile into a DST slot",
  (ins CB:$cb, I32:$tile, I32:$slot)>;

def TTKernel_TilizeInitOp : TTKernel_Compute<"/tilize", "tilize_init",
  "The full init for tilize_block", (ins CB:$in, I32:$tiles, CB:$out)>;
def TTKernel_TilizeBlockOp : TTKernel_Compute<"/tilize", "tilize_block",
  "Turns 32 rows into tiles", (ins CB:$in, I32:$tiles, CB:$out)>;
def TTKernel_UntilizeInitOp : TTKernel_Compute<"/untilize", "untilize_init",
  "The full init for untilize_block", (ins CB:$in, CB:$out)>;
def TTKernel_UntilizeBlockOp : TTKernel_Compute<"/untilize", "untilize_block",
  "Turns tiles into 32 rows", (ins CB:$in, I32:$tiles, CB:$out)>;

def TTKernel_MaxTileInitOp : TTKernel_Compute<"", "max_tile_init",
  "The init for max_tile">;
def TTKernel_MaxTileOp : TTKernel_Compute<"", "max_tile",
  "The larger of two adjacent DST slots", (ins I32:$slot, I32:$other)>;

// The vendor's SFPU functions, as [class name, function, header].
foreach fn = [["Abs", "abs", ""], ["Cos", "cos", "/eltwise_unary/trigonometry"],
              ["Erf", "erf", "/eltwise_unary/erf_erfc"],
              ["Exp", "exp", "/eltwise_unary/exp"],
              ["Gelu", "gelu", "/eltwise_unary/gelu"], ["Log", "log", ""],
              ["Negative", "negative", "/eltwise_unary/negative"],
              ["Recip", "recip", "/eltwise_unary/recip"],
              ["Relu", "relu", "/eltwise_unary/relu"], ["Rsqrt", "rsqrt", ""],
              ["Sigmoid", "sigmoid", ""],
              ["Sin", "sin", "/eltwise_unary/trigonometry"],
              ["Sqrt", "sqrt", "/eltwise_unary/sqrt"],
              ["Tanh", "tanh", ""]] in {
  defvar name = fn[1] # "_tile";
  def TTKernel_#fn[0]#TileInitOp : TTKernel_Compute<fn[2], name # "_init",
    "The init for the vendor's " # name>;
  def TTKernel_#fn[0]#TileOp : TTKernel_CallBase<name,
      "Applies " # fn[1] # " to a DST slot",
      (ins I32:$slot, OptionalAttr<StrAttr>:$precise), (outs),
      "getPrecise() ? spellLibraryCall(\"" # name # "\", *getPrecise()) : \"" #
      name # "\"",
      "getPrecise() ? kSfpuLibraryHeader : \"compute_kernel_api" # fn[2] #
      ".h\""> {
    let description = [{
      Calls the vendor's function or, when `precise` names the element type,
      the accurate one of the same name in our SFPU library.
    }];
  }
}

def TTKernel_LibraryCallOp : TTKernel_CallBase<"library_call",
    "Calls a function of our SFPU library that the vendor lacks",
    (ins StrAttr:$callee, StrArrayAttr:$parameters, Variadic<I32>:$args), (outs),
    "spellLibraryCall(getCallee(), llvm::to_vector("
    "getParameters().getAsValueRange<StringAttr>()))", "kSfpuLibraryHeader"> {
  let description = [{
    `ttkernel.library_call "add_tile" ["F32"](%a, %b)` is
    `tw::add_tile<tw::F32>(a, b)`.
  }];
  let hasCustomAssemblyFormat = 0;
  let extraClassDefinition = "";
  let assemblyFormat = "$callee $parameters `(` $args `)` attr-dict";
}
