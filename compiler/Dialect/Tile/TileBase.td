#ifndef TILEWRIGHT_TILE_BASE_TD
#define TILEWRIGHT_TILE_BASE_TD

include "compiler/Dialect/Core/CoreBase.td"
include "compiler/Dialect/TT/TTAttrs.td"
include "compiler/Dialect/TTKernel/TTKernelAttrs.td"
include "compiler/Dialect/Tile/TileEnums.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::mlir::tt::tile";
  let summary = "What one dispatch does, tile by tile";
  let description = [{
    A tile program reads as if one processor ran it in order: it loads tiles into
    L1, unpacks them into DST, computes there, packs and stores. It may have any
    number of products and reductions. Passes then decide, and write into the
    same ops, what a core needs to know:

    | Pass | Decides | Shows as |
    |---|---|---|
    | `--tile-block` | The cores, and the tiles that stay in L1 | `cores`, `tile.collect` |
    | `--tile-simplify-math` | Which special values need no care | `plain` |
    | `--tile-assign-dst` | The order of the math, and what waits in L1 | `slot` |
    | `--tile-assign-buffers` | The circular buffers | The type `!tile.pages` |
    | `--tile-trim-rows` | How much of each tile is computed | `rows` |
    | `--tile-synchronize` | The handshakes | `tile.sync` |

    The reader, the compute kernel and the writer are each that program without
    the others' ops. All three keep its order, and so cannot deadlock.

    Loops count from zero to a constant, and indices are affine in their
    variables. So there is no op for arithmetic, and every index has a known
    range. Padding is computed like any other element: mask it before a
    reduction, and load a product's operands with `zero`. Pages go from one
    thread to one other, so those that are stored cannot be unpacked too.
  }];
  let dependentDialects = ["::mlir::tt::TTDialect",
                           "::mlir::tt::core::CoreDialect",
                           "::mlir::tt::ttkernel::TTKernelDialect"];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
}

def Tile_ThreadAttr : EnumAttr<Tile_Dialect, Tile_Thread, "thread">;
def Tile_LineAttr : EnumAttr<Tile_Dialect, Tile_Line, "line">;
def Tile_SyncAttr : EnumAttr<Tile_Dialect, Tile_Sync, "sync">;

def Tile_Dst : TypeDef<Tile_Dialect, "Dst"> {
  let mnemonic = "dst";
  let summary = "tiles in DST";
  let description = [{ One tile, or with a count that many adjacent slots. }];
  let parameters = (ins EnumParameter<TT_LaneType>:$lane,
                        DefaultValuedParameter<"int64_t", "1">:$count);
  let assemblyFormat = "`<` $lane (`,` $count^)? `>`";
  let genVerifyDecl = 1;
}

def Tile_Pages : TypeDef<Tile_Dialect, "Pages"> {
  let mnemonic = "pages";
  let summary = "tiles in L1";
  let description = [{
    One tile, or a sequence of them. After `in` comes the circular buffer that
    they pass through, once they have one.
  }];
  let parameters = (ins EnumParameter<TT_LaneType>:$lane,
                        DefaultValuedParameter<"int64_t", "1">:$count,
                        OptionalParameter<"ttkernel::CBType">:$buffer);
  let assemblyFormat =
    "`<` $lane (`,` $count^)? (` ` `in` qualified($buffer)^)? `>`";
  let genVerifyDecl = 1;
}

def Tile_Indexed : OpInterface<"Indexed"> {
  let cppNamespace = Tile_Dialect.cppNamespace;
  let description = [{ An op with an index: an affine map of loop variables. }];
  let methods = [
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getIvsMutable">,
    InterfaceMethod<"", "::mlir::AffineMap", "getMap">,
    InterfaceMethod<"", "void", "setMap", (ins "::mlir::AffineMap":$map)>];
  let verify = [{ return verifyIndex($_op); }];
}

def Tile_Loop : OpInterface<"Loop"> {
  let cppNamespace = Tile_Dialect.cppNamespace;
  let description = [{ A loop nest, whose variables start its body's arguments. }];
  let methods = [
    InterfaceMethod<"", "::llvm::ArrayRef<int64_t>", "getCounts">];
  let extraSharedClassDeclaration = [{
    ::mlir::Block::BlockArgListType getIvs() {
      return $_op->getRegion(0).getArguments().take_front($_op.getCounts().size());
    }
  }];
  let verify = [{ return verifyLoop($_op); }];
}

#endif
