#ifndef TILEWRIGHT_TRANSFORMS_PASSES_TD
#define TILEWRIGHT_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class ModulePass<string name> : Pass<name, "::mlir::ModuleOp">;

def LoadSystemDesc : ModulePass<"ttir-load-system-desc"> {
  let summary = "Says which chip to compile for";
  let description = [{
    Sets the module's `tt.system_desc` from a file that `ttrt query` wrote, or
    to a built-in chip. With neither option, one that is already there stays.
  }];
  let options = [
    Option<"path", "path", "std::string", "", "A .ttsys file">,
    Option<"arch", "arch", "std::string", "",
           "A built-in chip: wormhole_b0 or blackhole">];
  let dependentDialects = ["TTDialect"];
}

def ImplicitDevice : ModulePass<"ttir-implicit-device"> {
  let summary = "Says which of the chip's cores to use";
  let options = [
    ListOption<"shape", "override-device-shape", "int64_t",
               "ROWS,COLS of cores; the whole grid by default">];
  let dependentDialects = ["TTDialect"];
}

def RecordSource : ModulePass<"ttir-record-source"> {
  let summary = "Keeps the model's text, for the binary to carry";
  let description = [{
    The golden check compiles that text for the CPU. It is stored as a resource
    named by the module attribute `ttmetal.ttir`.
  }];
  let dependentDialects = ["ttmetal::TTMetalDialect"];
}

def DescribeInputs : ModulePass<"ttir-describe-inputs"> {
  let summary = "Notes what random data would suit each argument";
  let description = [{
    Weights get a deviation that keeps a product's scale, variances are
    positive, and indices are in range. `ttrt run --init auto` follows it.
  }];
  let dependentDialects = ["ttmetal::TTMetalDialect"];
}

def Place : ModulePass<"ttir-place"> {
  let summary = "Tags the core ops that must run on the CPU";
  let description = [{
    Each op that the device cannot run gets `ttir.should_hoist` and a remark
    that says why. So does a cheap op between two such ops, which would
    otherwise send a tensor to the device and back.
  }];
  let options = [
    Option<"fallback", "cpu-fallback", "CpuFallback", "CpuFallback::Auto",
           "What runs on the CPU", "getCpuFallbackValues()">];
}

def Optimize : ModulePass<"ttir-optimize"> {
  let summary = "Folds constants and casts, and composes remaps";
  let description = [{
    Two remaps become one where the device would move the data faster so. A
    matmul's transposes become remaps, which fusion folds into its reads.
  }];
  let options = [
    Option<"fuse", "enable-fusion", "bool", "true",
           "Compose remaps across the model's ops, and not only within each">];
}

def Fuse : ModulePass<"ttir-fuse"> {
  let summary = "Groups core ops into the regions that become dispatches";
  let description = [{
    From each result, a region grows toward its producers while it still fits
    one set of kernels and the estimated cost falls. Remaps and casts are
    repeated in each consumer; no other op is computed twice.
  }];
  let options = [
    Option<"enable", "enable-fusion", "bool", "true",
           "Fuse across the model's ops, and not only within each">];
  let dependentDialects = ["TTDialect"];
}

def Allocate : ModulePass<"ttir-allocate"> {
  let summary = "Gives tensors layouts, buffers and host transfers";
  let description = [{
    Work that depends only on parameters and constants moves to the front, up
    to `ttmetal.end_init`. Buffers are freed after their last use, and
    intermediates stay in L1 while they fit. Ops that are in no region yet each
    get their own.
  }];
  let options = [
    Option<"weightDtype", "weight-dtype", "WeightDtype", "WeightDtype::Keep",
           "How to store matmul weights", "getWeightDtypeValues()">];
  let dependentDialects = ["ttmetal::TTMetalDialect", "arith::ArithDialect"];
}

def ConvertTTIRToTTMetal : ModulePass<"convert-ttir-to-ttmetal"> {
  let summary = "Generates each region's reader, compute and writer kernels";
  let options = [
    Option<"fidelity", "math-fidelity", "Fidelity", "Fidelity::Auto",
           "Phases of each multiplication", "getFidelityValues()">,
    Option<"fp32DestAcc", "fp32-dest-acc", "Choice", "Choice::Auto",
           "Use a 32-bit DST", "getChoiceValues()">,
    Option<"mathApprox", "math-approx", "Choice", "Choice::Auto",
           "Call the vendor's coarse SFPU functions", "getChoiceValues()">];
  let dependentDialects = ["ttmetal::TTMetalDialect", "arith::ArithDialect",
                           "scf::SCFDialect"];
}

def ConvertTTKernelToEmitC : Pass<"convert-ttkernel-to-emitc"> {
  let summary = "Lowers kernel functions to EmitC";
  let description = [{
    Converts each function that ends in `ttkernel.return`; its circular-buffer
    arguments become `::tt::CB` values. Dispatches are left as they are, since
    the translations convert a copy of each kernel.
  }];
  let dependentDialects = ["emitc::EmitCDialect"];
}

#endif
