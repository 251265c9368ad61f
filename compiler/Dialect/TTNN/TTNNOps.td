#ifndef TILEWRIGHT_TTNN_OPS_TD
#define TILEWRIGHT_TTNN_OPS_TD

include "compiler/Dialect/TT/TTEnum.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def TTNN_Dialect : Dialect {
  let name = "ttnn";
  let cppNamespace = "::mlir::tt::ttnn";
  let summary = "Calls to the vendor's op library";
  let description = [{
    One op is one call, on tensors whose types say how and where they are
    stored. Ops run in order, and none is pure, since each allocates.

    Only the ops that move and free tensors are defined here. Those that
    compute are rows of a table in `LibraryOps.def`. Each is the twin of a TTIR
    op, with the same operands, attributes, syntax and shape rule, so that there is no
    second definition to keep in step.
  }];
  let dependentDialects = ["::mlir::tt::TTDialect",
                           "::mlir::tt::ttir::TTIRDialect"];
  let isExtensible = 1;
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = [{
    void registerLibraryOps();
  }];
}

def TTNN_Layout : TT_Enum<"Layout", "order of elements", "::mlir::tt::ttnn", [
  ["RowMajor", "row_major"], ["Tile", "tile"]]>;

def TTNN_Place : TT_Enum<"Place", "memory", "::mlir::tt::ttnn", [
  ["Host", "system_memory"], ["DRAM", "dram"]]>;

def TTNN_Fidelity : TT_Enum<"Fidelity", "math fidelity", "::mlir::tt::ttnn", [
  ["LoFi", "lofi"], ["HiFi2", "hifi2"], ["HiFi3", "hifi3"],
  ["HiFi4", "hifi4"]]>;

def TTNN_LayoutAttr : AttrDef<TTNN_Dialect, "TensorLayout"> {
  let mnemonic = "ttnn_layout";
  let summary = "How and where a tensor is stored";
  let description = [{
    Tiles cover the last two axes. DRAM pages are interleaved over the banks.

    ```mlir
    tensor<64x128xbf16, #ttnn.ttnn_layout<tile, dram>>
    ```
  }];
  let parameters = (ins EnumParameter<TTNN_Layout>:$layout,
                        EnumParameter<TTNN_Place>:$place);
  let assemblyFormat = "`<` $layout `,` $place `>`";
}

def TTNN_ComputeConfigAttr : AttrDef<TTNN_Dialect, "ComputeConfig"> {
  let mnemonic = "device_compute_kernel_config";
  let summary = "An op's trade of accuracy for speed";
  let description = [{ What is left out is chosen for accuracy. }];
  let parameters = (ins
    OptionalParameter<"std::optional<Fidelity>">:$math_fidelity,
    OptionalParameter<"BoolAttr">:$fp32_dest_acc_en,
    OptionalParameter<"BoolAttr">:$math_approx_mode);
  let assemblyFormat = "`<` struct(params) `>`";
}

def TTNN_DeviceType : TypeDef<TTNN_Dialect, "Device"> {
  let mnemonic = "device";
  let summary = "An open device";
}

def TTNN_Tensor : Type<CPred<"::mlir::tt::ttnn::getLayout($_self) != nullptr">,
    "tensor with a #ttnn.ttnn_layout", "::mlir::RankedTensorType">;

class TTNN_TensorIn<string place, string text> : Type<
    And<[TTNN_Tensor.predicate,
         CPred<"::mlir::tt::ttnn::getLayout($_self).getPlace() == "
               "::mlir::tt::ttnn::Place::" # place>]>,
    text, "::mlir::RankedTensorType">;
def TTNN_HostTensor : TTNN_TensorIn<"Host", "tensor in system memory">;
def TTNN_DeviceTensor : TTNN_TensorIn<"DRAM", "tensor in DRAM">;

def TTNN_GetDeviceOp : Op<TTNN_Dialect, "get_device"> {
  let summary = "The device that the program runs on";
  let results = (outs TTNN_DeviceType:$device);
  let assemblyFormat = "attr-dict";
}

class TTNN_TransferOp<string mnemonic, string text, string kept>
    : Op<TTNN_Dialect, mnemonic, [
        AllShapesMatch<["input", "result"]>,
        AllElementTypesMatch<["input", "result"]>,
        AllMatchSameOperatorTrait<["input", "result"],
            "::mlir::tt::ttnn::getLayout($_self.getType()).get" # kept # "()",
            !tolower(kept)>]> {
  let summary = text;
  let assemblyFormat = "$input attr-dict `:` type($input) `to` type($result)";
}

def TTNN_ToLayoutOp : TTNN_TransferOp<"to_layout",
    "Copies a tensor into the layout of the result's type", "Place"> {
  let arguments = (ins TTNN_Tensor:$input);
  let results = (outs TTNN_Tensor:$result);
}

def TTNN_ToDeviceOp
    : TTNN_TransferOp<"to_device", "Copies a tensor to DRAM", "Layout"> {
  let arguments = (ins TTNN_HostTensor:$input, TTNN_DeviceType:$device);
  let results = (outs TTNN_DeviceTensor:$result);
  let assemblyFormat =
    "$input `,` $device attr-dict `:` type($input) `to` type($result)";
}

def TTNN_FromDeviceOp
    : TTNN_TransferOp<"from_device", "Copies a tensor to the host", "Layout"> {
  let arguments = (ins TTNN_DeviceTensor:$input);
  let results = (outs TTNN_HostTensor:$result);
}

def TTNN_DeallocateOp : Op<TTNN_Dialect, "deallocate"> {
  let summary = "Frees a tensor, which nothing may use afterwards";
  let arguments = (ins TTNN_DeviceTensor:$input);
  let assemblyFormat = "$input attr-dict `:` type($input)";
  let hasVerifier = 1;
}

def TTNN_BeginCallOp : Op<TTNN_Dialect, "begin_call"> {
  let summary = "Marks where the commands of one library op start";
  let description = [{
    It appears only while a binary is written, among the TTIR and then the
    TTMetal ops. It also ends the call before; without `op` it does only that.
  }];
  let arguments = (ins OptionalAttr<StrAttr>:$op);
  let assemblyFormat = "($op^)? attr-dict";
}

#endif
