#ifndef TILEWRIGHT_TT_BASE_TD
#define TILEWRIGHT_TT_BASE_TD

include "compiler/Dialect/TT/TTEnum.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def TT_Dialect : Dialect {
  let name = "tt";
  let cppNamespace = "::mlir::tt";
  let summary = "What every level shares: tiles, layouts and the machine";
  let description = [{
    A tensor without an encoding is on the host. `#tt.metal_layout` puts it on
    the device and says where each element lies. The module's `tt.system_desc`
    and `tt.device` attributes describe the chip and the part of it to use.
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let extraClassDeclaration = [{
    void registerAttributesAndTypes();
  }];
}

def TT_Tensor : StaticShapeTensorOf<[
    Type<CPred<"::mlir::tt::isElementType($_self)">,
         "bf16, f16, f32, f64, i1 or 8- to 64-bit integer">]>;

// How DST holds an element. The symbols and their order are the SFPU library's.
def TT_LaneType : TT_Enum<"LaneType", "element type in DST", "::mlir::tt", [
  ["F32", "f32"], ["BF16", "bf16"], ["I32", "i32"], ["U32", "ui32"],
  ["Bool", "i1"]]>;

// The order is that of DataFormat in the schema.
def TT_DataType : TT_Enum<"DataType", "device data type", "::mlir::tt", [
  ["Float32", "f32"], ["Float16", "f16"], ["BFloat16", "bf16"],
  ["Bfp8", "bfp_f8"], ["Bfp8B", "bfp_bf8"], ["Bfp4", "bfp_f4"],
  ["Bfp4B", "bfp_bf4"], ["Bfp2", "bfp_f2"], ["Bfp2B", "bfp_bf2"],
  ["Int32", "si32"], ["UInt32", "u32"], ["UInt16", "u16"], ["UInt8", "u8"]]>;

def TT_MemorySpace : TT_Enum<"MemorySpace", "memory space", "::mlir::tt", [
  ["System", "system"], ["SystemMMIO", "mmio"], ["DRAM", "dram"],
  ["L1", "l1"]]>;

def TT_OOBVal : TT_Enum<"OOBVal", "value of padding", "::mlir::tt", [
  ["Undef", "undef"], ["Zero", "zero"], ["One", "one"], ["Inf", "inf"],
  ["NegInf", "neginf"]]>;

def TT_MemoryLayout : TT_Enum<"MemoryLayout", "page placement", "::mlir::tt", [
  ["None", "none"], ["Interleaved", "interleaved"],
  ["SingleBank", "single_bank"], ["HeightSharded", "height_sharded"],
  ["WidthSharded", "width_sharded"], ["BlockSharded", "block_sharded"]]>;

def TT_Arch : TT_Enum<"Arch", "chip architecture", "::mlir::tt", [
  ["WormholeB0", "wormhole_b0"], ["Blackhole", "blackhole"]]>;

def TT_ArgumentType : TT_Enum<"ArgumentType", "argument role", "::mlir::tt", [
  ["Input", "input"], ["Parameter", "parameter"], ["Constant", "constant"]]>;

#endif
