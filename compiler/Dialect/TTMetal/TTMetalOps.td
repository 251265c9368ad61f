#ifndef TILEWRIGHT_TTMETAL_OPS_TD
#define TILEWRIGHT_TTMETAL_OPS_TD

include "compiler/Dialect/TT/TTAttrs.td"
include "compiler/Dialect/TTKernel/TTKernelAttrs.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def TTMetal_Dialect : Dialect {
  let name = "ttmetal";
  let cppNamespace = "::mlir::tt::ttmetal";
  let summary = "What the host tells a device to do";
  let description = [{
    Each op is one command of the binary, run in order. A function's arguments
    and results are host tensors. An op that writes a buffer takes it as an
    operand and returns the tensor that it then holds.

    The ops print in the generic form, which existing FileCheck tests match.
  }];
  let dependentDialects = ["::mlir::tt::TTDialect",
                           "::mlir::tt::ttkernel::TTKernelDialect"];
  let useDefaultAttributePrinterParser = 1;
}

def TTMetal_CoreRangeAttr : AttrDef<TTMetal_Dialect, "CoreRange"> {
  let mnemonic = "core_range";
  let summary = "A rectangle of cores: its offset and size, as ROWxCOL";
  let parameters = (ins ArrayRefParameter<"int64_t">:$offset,
                        ArrayRefParameter<"int64_t">:$size);
  let assemblyFormat = [{
    `<` custom<Dimensions>($offset) `,` custom<Dimensions>($size) `>`
  }];
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    int64_t getCoreCount() const { return getSize()[0] * getSize()[1]; }
    bool overlaps(CoreRangeAttr other) const;
  }];
}

def TTMetal_AddressAttr : AttrDef<TTMetal_Dialect, "Address"> {
  let mnemonic = "address";
  let summary = "A runtime argument that is the address of a dispatch's operand";
  let parameters = (ins "unsigned":$operand);
  let assemblyFormat = "`<` $operand `>`";
}

def TTMetal_DeviceTensor : Type<
  And<[AnyStaticShapeTensor.predicate, CPred<"::mlir::tt::isOnDevice($_self)">]>,
  "tensor with a layout in DRAM or L1", "::mlir::RankedTensorType">;
def TTMetal_HostTensor : Type<
  And<[AnyStaticShapeTensor.predicate, CPred<"!::mlir::tt::isOnDevice($_self)">]>,
  "tensor on the host", "::mlir::RankedTensorType">;

class TTMetal_Op<string mnemonic, list<Trait> traits = []>
    : Op<TTMetal_Dialect, mnemonic, traits>;

def TTMetal_AllocOp : TTMetal_Op<"alloc"> {
  let summary = "Reserves a buffer";
  let description = [{
    `size` is what it takes of each DRAM bank or each core. An L1 address is
    absolute. A DRAM address counts from the start of an arena: the one that
    lasts between runs if the buffer is `persistent`, else the transient one.
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative]>:$address,
                       ConfinedAttr<I64Attr, [IntPositive]>:$size,
                       TT_MemorySpaceAttr:$memory_space, UnitAttr:$persistent);
  let results = (outs TTMetal_DeviceTensor:$result);
  let hasVerifier = 1;
}

def TTMetal_DeallocOp : TTMetal_Op<"dealloc"> {
  let summary = "Frees the buffer that holds a tensor";
  let arguments = (ins TTMetal_DeviceTensor:$input);
}

def TTMetal_ViewOp : TTMetal_Op<"view", [Pure]> {
  let summary = "The same pages, as a tensor of another shape";
  let arguments = (ins TTMetal_DeviceTensor:$input);
  let results = (outs TTMetal_DeviceTensor:$result);
  let hasVerifier = 1;
}

def TTMetal_HostWriteOp : TTMetal_Op<"host_write", [
    AllTypesMatch<["output", "result"]>]> {
  let summary = "Copies a host tensor, or the constant `value`, to the device";
  let arguments = (ins Optional<TTMetal_HostTensor>:$input,
                       TTMetal_DeviceTensor:$output,
                       OptionalAttr<ElementsAttr>:$value);
  let results = (outs TTMetal_DeviceTensor:$result);
  let hasVerifier = 1;
}

def TTMetal_HostReadOp : TTMetal_Op<"host_read"> {
  let summary = "Copies a tensor to the host";
  let description = [{ The 2024 spelling adds a `tensor.empty` to fill. }];
  let arguments = (ins TTMetal_DeviceTensor:$input,
                       Optional<TTMetal_HostTensor>:$output);
  let results = (outs TTMetal_HostTensor:$result);
  let hasVerifier = 1;
}

def TTMetal_EndInitOp : TTMetal_Op<"end_init"> {
  let summary = "Ends the ops that run again only when a parameter changes";
  let description = [{
    Of their results, later ops may use only `persistent` buffers.
  }];
}

def TTMetal_DispatchOp : TTMetal_Op<"dispatch", [
    AttrSizedOperandSegments, IsolatedFromAbove,
    RangedTypesMatchWith<"results have the outputs' types", "outputs",
                         "results", "$_self">]> {
  let summary = "Runs kernels on a grid of cores";
  let description = [{
    Each region is one kernel, with an entry in `core_ranges`, `kernelConfigs`
    and, if present, `runtime_args`. A region's arguments are the circular
    buffers that it uses; one at the address of a sharded L1 operand lies over
    that tensor.

    A runtime argument is an `i32` for every core, an `array<i32: ...>` with a
    value for each core in row-major order, or a `#ttmetal.address`.
    `semaphores` holds their initial values. `source_function` names the
    function of the recorded TTIR that computes the same result.
  }];
  let arguments = (ins
    Variadic<TTMetal_DeviceTensor>:$inputs,
    Variadic<TTMetal_DeviceTensor>:$outputs,
    TypedArrayAttrBase<TTMetal_CoreRangeAttr, "core ranges">:$core_ranges,
    TypedArrayAttrBase<TTKernel_KernelConfigAttr, "configs">:$kernelConfigs,
    OptionalAttr<TypedArrayAttrBase<ArrayAttr, "argument lists">>:$runtime_args,
    OptionalAttr<DenseI32ArrayAttr>:$semaphores,
    OptionalAttr<TypedArrayAttrBase<TT_SourceOpAttr, "ops">>:$source_ops,
    OptionalAttr<StrAttr>:$source_function);
  let results = (outs Variadic<TTMetal_DeviceTensor>:$results);
  let regions = (region VariadicRegion<SizedRegion<1>>:$kernels);
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    CoreRangeAttr getCoreRange(unsigned kernel) {
      return cast<CoreRangeAttr>(getCoreRanges()[kernel]);
    }
    ArrayRef<Attribute> getKernelArgs(unsigned kernel);
    /// The distinct buffers of all kernels, by address.
    SmallVector<ttkernel::CBType> getCircularBuffers();
  }];
}

#endif
