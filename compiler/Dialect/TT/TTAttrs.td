#ifndef TILEWRIGHT_TT_ATTRS_TD
#define TILEWRIGHT_TT_ATTRS_TD

include "compiler/Dialect/TT/TTBase.td"
include "mlir/IR/BuiltinTypeInterfaces.td"
include "mlir/IR/TensorEncoding.td"

def TT_TileType : TypeDef<TT_Dialect, "Tile", [MemRefElementTypeInterface]> {
  let mnemonic = "tile";
  let summary = "The 32x32 block that a Tensix core computes on";
  let description = [{
    Stored as four row-major 16x16 faces, as in `!tt.tile<32x32, bf16>`.
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape,
                        EnumParameter<TT_DataType>:$dataType);
  let builders = [TypeBuilder<(ins "DataType":$dataType), [{
    return $_get($_ctxt, ::llvm::ArrayRef<int64_t>{kTileSide, kTileSide},
                 dataType);
  }]>];
  let assemblyFormat = "`<` custom<Dimensions>($shape) `,` $dataType `>`";
  let genVerifyDecl = 1;
}

class TT_Attr<string name, string attrMnemonic, list<Trait> traits = []>
    : AttrDef<TT_Dialect, name, traits> {
  let mnemonic = attrMnemonic;
}

def TT_MemorySpaceAttr : EnumAttr<TT_Dialect, TT_MemorySpace, "memory_space"> {
  let assemblyFormat = "`<` $value `>`";
}

def TT_ArgumentTypeAttr
    : EnumAttr<TT_Dialect, TT_ArgumentType, "argument_type"> {
  let assemblyFormat = "`<` $value `>`";
}

def TT_OperandConstraintAttr
    : TT_Attr<"OperandConstraint", "operand_constraint"> {
  let summary = "Where the 2024 spelling allows an operand to be";
  let description = [{
    Read so that old files parse. The compiler places operands itself.
  }];
  let parameters = (ins StringRefParameter<>:$constraints);
  let assemblyFormat = "`<` custom<Constraints>($constraints) `>`";
}

def TT_GridAttr : TT_Attr<"Grid", "grid"> {
  let summary = "Rows and columns of cores or shards";
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape);
  let assemblyFormat = "`<` custom<Dimensions>($shape) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    int64_t getRows() const { return getShape()[0]; }
    int64_t getCols() const { return getShape()[1]; }
  }];
}

def TT_MetalLayoutAttr : TT_Attr<"MetalLayout", "metal_layout", [
    DeclareAttrInterfaceMethods<VerifiableTensorEncoding>]> {
  let summary = "Where each element of a tensor lies";
  let description = [{
    `linear` collapses the tensor to a matrix, `grid` cuts that into shards,
    and `memref` is one shard: of tiles, or of scalars in rows. In L1, shard
    (r, c) lies on core (r, c) unless the layout is `interleaved`. DRAM pages
    are always interleaved over the banks. Interleaved L1 pages go to the cores
    one at a time or, with `in runs of N`, N to the first core, N to the next,
    and so on.

    ```mlir
    #tt.metal_layout<(d0, d1) -> (d0, d1), undef, <2x2>,
                     memref<1x2x!tt.tile<32x32, f32>, #tt.memory_space<l1>>>
    ```
  }];
  let parameters = (ins
    "AffineMap":$linear,
    EnumParameter<TT_OOBVal>:$oobVal,
    "GridAttr":$grid,
    "MemRefType":$memref,
    DefaultValuedParameter<"MemoryLayout", "MemoryLayout::None">:$memLayout,
    DefaultValuedParameter<"int64_t", "0">:$run);
  let assemblyFormat = [{
    `<` $linear `,` $oobVal `,` $grid `,` $memref (`,` $memLayout^)?
    (` ` `in` `runs` `of` $run^)? `>`
  }];
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    MemorySpace getMemorySpace() const;
  }];
}

def TT_SystemDescAttr : TT_Attr<"SystemDesc", "system_desc"> {
  let summary = "The chip that a module is compiled for";
  let description = [{
    `noc_x` and `noc_y` are the virtual NoC coordinates of the worker columns
    and rows, and so give the size of the grid.
  }];
  let parameters = (ins
    EnumParameter<TT_Arch>:$arch,
    "int64_t":$l1_size, "int64_t":$l1_unreserved_base, "int64_t":$l1_alignment,
    "int64_t":$dram_banks, "int64_t":$dram_bank_size,
    "int64_t":$dram_unreserved_base, "int64_t":$dram_alignment,
    "DenseI32ArrayAttr":$noc_x, "DenseI32ArrayAttr":$noc_y);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def TT_DeviceAttr : TT_Attr<"Device", "device"> {
  let summary = "The cores that a module may use, from core (0, 0)";
  let parameters = (ins "GridAttr":$grid);
  let assemblyFormat = "`<` struct(params) `>`";
}

def TT_SourceOpAttr : TT_Attr<"SourceOp", "source_op"> {
  let summary = "An op of the model that lowered IR came from";
  let description = [{
    The location is kept as text, so that it reaches the binary even through
    IR that is printed without debug information.
  }];
  let parameters = (ins StringRefParameter<>:$opName,
                        StringRefParameter<>:$location);
  let assemblyFormat = "`<` $opName `,` $location `>`";
}

#endif
