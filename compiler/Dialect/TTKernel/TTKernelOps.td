#ifndef TILEWRIGHT_TTKERNEL_OPS_TD
#define TILEWRIGHT_TTKERNEL_OPS_TD

include "compiler/Dialect/TTKernel/TTKernelAttrs.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def TTKernel_KernelCall : OpInterface<"KernelCall"> {
  let cppNamespace = TTKernel_Dialect.cppNamespace;
  let description = [{ An op that is one C++ call, with its operands in order. }];
  let methods = [
    InterfaceMethod<"The function, with any template arguments.",
                    "std::string", "getFunction">,
    InterfaceMethod<"Its header, or nothing if every kind of kernel has it.",
                    "::llvm::StringRef", "getHeader">];
}

class TTKernel_Op<string mnemonic, list<Trait> traits = []>
    : Op<TTKernel_Dialect, mnemonic, traits>;

// `function` and `header` are C++ expressions.
class TTKernel_CallBase<string mnemonic, string text, dag args, dag rets,
                        string function, string header,
                        list<Trait> traits = []>
    : TTKernel_Op<mnemonic, traits # [TTKernel_KernelCall]> {
  let summary = text;
  let arguments = args;
  let results = rets;
  let hasCustomAssemblyFormat = 1;
  let extraClassDefinition = [{
    ParseResult $cppClass::parse(OpAsmParser &parser, OperationState &state) {
      return parseCall(parser, state);
    }
    void $cppClass::print(OpAsmPrinter &printer) { printCall(printer, *this); }
  }];
  let extraClassDeclaration =
    "std::string getFunction() { return " # function # "; }\n"
    "::llvm::StringRef getHeader() { return " # header # "; }";
}

class TTKernel_Call<string header, string mnemonic, string text,
                    dag args = (ins), dag rets = (outs),
                    string function = mnemonic>
    : TTKernel_CallBase<mnemonic, text, args, rets, "\"" # function # "\"",
                        "\"" # header # "\"">;

defvar CB = TTKernel_CB;
defvar NocAddr = TTKernel_NocAddr;
defvar Ptr = TTKernel_L1AddrPtr;

//===----------------------------------------------------------------------===//
// Every kind of kernel
//===----------------------------------------------------------------------===//

def TTKernel_ReturnOp : TTKernel_Op<"return", [Pure, Terminator]> {
  let summary = "Ends a kernel";
  let assemblyFormat = "attr-dict";
}

def TTKernel_ExternalOp : TTKernel_Op<"external"> {
  let summary = "Takes a kernel's text from a C++ file";
  let description = [{
    It stands alone in its region, whose arguments declare the file's circular
    buffers. A relative path starts from the folder of the IR's own file. The
    text is copied into the binary.
  }];
  let arguments = (ins StrAttr:$path,
                       OptionalAttr<DenseI32ArrayAttr>:$compile_args,
                       OptionalAttr<DictionaryAttr>:$defines);
  let assemblyFormat = "$path attr-dict";
  let hasVerifier = 1;
}

def TTKernel_GetArgValOp : TTKernel_Call<"", "get_arg_val",
  "Reads a runtime argument", (ins I32:$index), (outs I32:$value),
  "get_arg_val<uint32_t>">;

class TTKernel_CBOp<string mnemonic, string text>
    : TTKernel_Call<"", mnemonic, text, (ins CB:$cb, I32:$pages)>;
def TTKernel_CBReserveBackOp
    : TTKernel_CBOp<"cb_reserve_back", "Waits for free pages">;
def TTKernel_CBPushBackOp
    : TTKernel_CBOp<"cb_push_back", "Hands pages to the consumer">;
def TTKernel_CBWaitFrontOp
    : TTKernel_CBOp<"cb_wait_front", "Waits for pages, counting from the front">;
def TTKernel_CBPopFrontOp : TTKernel_CBOp<"cb_pop_front", "Frees pages">;

include "compiler/Dialect/TTKernel/TTKernelComputeOps.td"
include "compiler/Dialect/TTKernel/TTKernelDataflowOps.td"

#endif
