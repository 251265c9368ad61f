#include "compiler/Dialect/TTNN/LibraryOps.h"

#include "compiler/Dialect/TT/TTDialect.h"
#include "compiler/Dialect/TTIR/TTIRDialect.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"

namespace mlir::tt::ttnn {
namespace {

// clang-format off
constexpr StringLiteral kPlainOps[] = {
    "abs", "acos", "asin", "asinh", "atan", "bitwise_not", "cbrt", "ceil",
    "cos", "erf", "erfc", "exp", "exp2", "expm1", "floor", "frac", "gelu",
    "hardsigmoid", "isfinite", "leaky_relu", "log", "log1p", "logical_not",
    "mish", "neg", "reciprocal", "relu", "relu6", "rsqrt", "selu", "sigmoid",
    "sign", "signbit", "silu", "sin", "softsign", "sqrt", "square", "tan",
    "tanh", "trunc", "typecast", "clamp_scalar", "clamp_tensor", "where",

    "add", "atan2", "bitwise_and", "bitwise_or", "bitwise_xor", "divide", "eq",
    "ge", "gt", "le", "logical_and", "logical_left_shift", "logical_or",
    "logical_right_shift", "logical_xor", "lt", "maximum", "minimum",
    "multiply", "ne", "pow_tensor", "remainder", "subtract",

    "arange", "constant", "empty", "full", "ones", "zeros",

    "concat", "concatenate_heads", "embedding", "embedding_bw", "fill_cache",
    "gather", "pad", "permute", "repeat", "repeat_interleave", "reshape",
    "scatter", "slice_dynamic", "slice_static",
    "split_query_key_value_and_split_heads", "transpose", "update_cache",
    "upsample",

    "argmax", "avg_pool2d", "cumprod", "cumsum", "global_avg_pool2d",
    "group_norm", "max_pool2d", "max_pool2d_with_indices", "prod", "sort",
    "topk", "topk_router_gpt"};

/// These take a compute config.
constexpr StringLiteral kConfiguredOps[] = {
    "batch_norm_inference", "conv1d", "conv2d", "conv_transpose2d",
    "layer_norm", "linear", "matmul", "max", "mean", "min", "rms_norm",
    "scaled_dot_product_attention", "scaled_dot_product_attention_decode",
    "softmax", "sum"};
// clang-format on

/// Names in TTNN and in TTIR, where they differ.
constexpr std::pair<StringLiteral, StringLiteral> kRenamedOps[] = {
    {"divide", "div"},
    {"embedding_bw", "embedding_backward"},
    {"pow_tensor", "pow"},
    {"upsample", "upsample2d"}};

constexpr StringLiteral kTwinAttr = "op";

bool isGeneric(Operation *op) {
  return op->getName().getStringRef() == kGenericOpName;
}

StringRef getLibraryName(Operation *ttirOp) {
  StringRef name = ttirOp->getName().stripDialect();
  for (auto [library, ttir] : kRenamedOps) {
    name = name == ttir ? library : name;
  }
  return name;
}

/// Null for `auto`.
BoolAttr asSwitch(Attribute value) {
  auto text = dyn_cast_if_present<StringAttr>(value);
  if (text && text != "auto") {
    return BoolAttr::get(text.getContext(), text == "true");
  }
  return dyn_cast_if_present<BoolAttr>(value);
}

void packComputeConfig(MLIRContext *context, NamedAttrList &attributes) {
  auto text =
      dyn_cast_if_present<StringAttr>(attributes.erase(kMathFidelityAttrName));
  auto fidelity = text ? symbolizeFidelity(text) : std::nullopt;
  BoolAttr wide = asSwitch(attributes.erase(kFp32DestAccAttrName));
  BoolAttr approximate = asSwitch(attributes.erase(kMathApproxAttrName));
  if (fidelity || wide || approximate) {
    attributes.set(
        kComputeConfigAttr,
        ComputeConfigAttr::get(context, fidelity, wide, approximate));
  }
}

void unpackComputeConfig(NamedAttrList &attributes) {
  auto config =
      cast_if_present<ComputeConfigAttr>(attributes.erase(kComputeConfigAttr));
  if (!config) {
    return;
  }
  if (auto fidelity = config.getMathFidelity()) {
    attributes.set(
        kMathFidelityAttrName,
        StringAttr::get(config.getContext(), stringifyFidelity(*fidelity)));
  }
  if (BoolAttr wide = config.getFp32DestAccEn()) {
    attributes.set(kFp32DestAccAttrName, wide);
  }
  if (BoolAttr approximate = config.getMathApproxMode()) {
    attributes.set(kMathApproxAttrName, approximate);
  }
}

LogicalResult verifyLayouts(Operation *op) {
  auto isTiled = [](Type type) {
    return hasLayout(type, Layout::Tile, Place::DRAM);
  };
  for (auto [index, type] : llvm::enumerate(getTensorOperands(op).getTypes())) {
    if (!isTiled(type)) {
      return op->emitOpError("operand #")
             << index << " must be in tiles in DRAM, but is " << type;
    }
  }
  for (Type type : op->getResultTypes()) {
    if (op->getNumOperands() == 0 &&
        !hasLayout(type, Layout::RowMajor, Place::Host)) {
      return op->emitOpError("takes no device, so its result must be row-major "
                             "in system memory, but is ")
             << type;
    }
    if (op->getNumOperands() != 0 && !isTiled(type)) {
      return op->emitOpError("result must be in tiles in DRAM, but is ")
             << type;
    }
  }
  return success();
}

LogicalResult verifyAttributes(Operation *op, OperationName twin) {
  for (NamedAttribute attribute : op->getAttrs()) {
    StringAttr name = attribute.getName();
    if (name == kComputeConfigAttr &&
        llvm::is_contained(kConfiguredOps, op->getName().stripDialect())) {
      if (!isa<ComputeConfigAttr>(attribute.getValue())) {
        return op->emitOpError()
               << name << " must be a #ttnn.device_compute_kernel_config";
      }
    } else if (!llvm::is_contained(twin.getAttributeNames(), name) &&
               !name.strref().starts_with("tt.") &&
               !(name == kTwinAttr && isGeneric(op))) {
      return op->emitOpError("has an unknown attribute ") << name;
    }
  }
  NamedAttrList attributes(op->getAttrs());
  if (Attribute sizes = attributes.get("operandSegmentSizes");
      sizes && !isa<DenseI32ArrayAttr>(sizes)) {
    return op->emitOpError("'operandSegmentSizes' must be an array<i32>");
  }
  return twin.verifyInherentAttrs(attributes,
                                  [&] { return op->emitOpError(); });
}

LogicalResult verifyLibraryOp(Operation *op) {
  OperationName twin = getTwinName(op);
  if (!twin.isRegistered() || twin.getDialectNamespace() != "ttir") {
    return op->emitOpError("needs an attribute 'op' that names a TTIR op");
  }
  if (op->getNumRegions() != 0 || op->getNumSuccessors() != 0) {
    return op->emitOpError("takes no region and no successor");
  }
  if (failed(verifyLayouts(op)) || failed(verifyAttributes(op, twin))) {
    return failure();
  }
  Block operands;
  for (Type type : getTensorOperands(op).getTypes()) {
    operands.addArgument(withoutLayout(type), op->getLoc());
  }
  OpBuilder builder(op->getContext());
  OwningOpRef<Operation *> copy =
      createTTIROp(builder, op, operands.getArguments());
  if (failed(verify(*copy))) {
    return op->emitOpError("breaks that rule, which it shares with '")
           << twin << "'";
  }
  return success();
}

} // namespace

void TTNNDialect::registerLibraryOps() {
  auto add = [&](StringRef name) {
    registerDynamicOp(DynamicOpDefinition::get(
        name, this, verifyLibraryOp, [](Operation *) { return success(); }));
  };
  llvm::for_each(kPlainOps, add);
  llvm::for_each(kConfiguredOps, add);
  add(kGenericOpName.split('.').second);
}

bool isLibraryOp(Operation *op) {
  return isa_and_present<TTNNDialect>(op->getDialect()) &&
         !isa<GetDeviceOp, ToLayoutOp, ToDeviceOp, FromDeviceOp, DeallocateOp,
              BeginCallOp>(op);
}

OperationName getTwinName(Operation *op) {
  if (isGeneric(op)) {
    auto name = op->getAttrOfType<StringAttr>(kTwinAttr);
    return {name ? name.strref() : StringRef(kGenericOpName), op->getContext()};
  }
  StringRef name = op->getName().stripDialect();
  for (auto [library, ttir] : kRenamedOps) {
    name = name == library ? ttir : name;
  }
  return {("ttir." + name).str(), op->getContext()};
}

bool hasLibraryTwin(Operation *ttirOp) {
  StringRef name = getLibraryName(ttirOp);
  return llvm::is_contained(kPlainOps, name) ||
         llvm::is_contained(kConfiguredOps, name);
}

Operation *createLibraryOp(OpBuilder &builder, Operation *ttirOp,
                           ValueRange operands) {
  StringRef name = getLibraryName(ttirOp);
  bool generic = !hasLibraryTwin(ttirOp);
  OperationState state(ttirOp->getLoc(),
                       generic ? kGenericOpName.str() : ("ttnn." + name).str());
  state.addOperands(operands);
  for (Type type : ttirOp->getResultTypes()) {
    state.addTypes(operands.empty()
                       ? withLayout(type, Layout::RowMajor, Place::Host)
                       : withLayout(type, Layout::Tile, Place::DRAM));
  }
  for (NamedAttribute attribute : ttirOp->getAttrDictionary()) {
    if (!attribute.getName().strref().starts_with("ttir.")) {
      state.attributes.push_back(attribute);
    }
  }
  if (generic) {
    state.addAttribute(kTwinAttr, ttirOp->getName().getIdentifier());
  } else if (llvm::is_contained(kConfiguredOps, name)) {
    packComputeConfig(builder.getContext(), state.attributes);
  }
  return builder.create(state);
}

Operation *createTTIROp(OpBuilder &builder, Operation *libraryOp,
                        ValueRange operands) {
  OperationState state(libraryOp->getLoc(), getTwinName(libraryOp));
  state.addOperands(operands);
  for (Type type : libraryOp->getResultTypes()) {
    state.addTypes(withoutLayout(type));
  }
  state.addAttributes(libraryOp->getAttrs());
  state.attributes.erase(kTwinAttr);
  unpackComputeConfig(state.attributes);
  state.addAttribute(ttir::kOriginAttr, libraryOp->getName().getIdentifier());
  return builder.create(state);
}

OperandRange getTensorOperands(Operation *libraryOp) {
  OperandRange operands = libraryOp->getOperands();
  bool isDevice =
      operands.size() == 1 && isa<DeviceType>(operands[0].getType());
  return operands.drop_front(isDevice);
}

bool updatesInPlace(Operation *op) {
  return llvm::is_contained({"ttnn.fill_cache", "ttnn.update_cache"},
                            op->getName().getStringRef());
}

LogicalResult checkPrograms(ModuleOp module) {
  bool hasProgram = false;
  for (auto function : module.getOps<func::FuncOp>()) {
    hasProgram |= function.isPublic();
    for (Operation &op : function.getOps()) {
      if (isa<BeginCallOp>(op) ||
          (!isa_and_present<TTNNDialect>(op.getDialect()) &&
           !isa<func::CallOp, func::ReturnOp>(op))) {
        return op.emitOpError(
            "is not TTNN; run --ttir-to-ttnn-backend-pipeline first");
      }
    }
    for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                              function.getResultTypes())) {
      if (!hasLayout(type, Layout::RowMajor, Place::Host)) {
        return emitError(function.getLoc(),
                         "a function takes and returns tensors with the layout "
                         "#ttnn.ttnn_layout<row_major, system_memory>, not ")
               << type;
      }
    }
  }
  return hasProgram ? success()
                    : emitError(module.getLoc(), "there is no public function");
}

} // namespace mlir::tt::ttnn
