#include "compiler/Dialect/TTNN/LibraryOps.h"

#include "compiler/Dialect/TT/TTDialect.h"
#include "compiler/Dialect/TTIR/TTIRDialect.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"

namespace mlir::tt::ttnn {
namespace {

struct LibraryOp {
  StringLiteral name;
  StringLiteral twin;
  bool hasComputeConfig;
};

constexpr LibraryOp kLibraryOps[] = {
#define LIBRARY_OP(name, twin) {"ttnn." #name, "ttir." #twin, false},
#define CONFIGURED_OP(name, twin) {"ttnn." #name, "ttir." #twin, true},
#include "compiler/Dialect/TTNN/LibraryOps.def"
};

/// Stands for a TTIR op that the library lacks, which `kTwinAttr` names.
constexpr StringLiteral kGenericOpName = "ttnn.generic";
constexpr StringLiteral kTwinAttr = "op";

bool isGeneric(Operation *op) {
  return op->getName().getStringRef() == kGenericOpName;
}

/// The row for a library op or for its twin, or null.
const LibraryOp *findRow(Operation *op) {
  StringRef name = op->getName().getStringRef();
  const LibraryOp *row = llvm::find_if(kLibraryOps, [&](const LibraryOp &each) {
    return each.name == name || each.twin == name;
  });
  return row == std::end(kLibraryOps) ? nullptr : row;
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
    if (name == kComputeConfigAttr && !isGeneric(op) &&
        findRow(op)->hasComputeConfig) {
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
  if (!twin.isRegistered() ||
      !llvm::is_contained({"ttir", "core"}, twin.getDialectNamespace())) {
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
        name.split('.').second, this, verifyLibraryOp,
        [](Operation *) { return success(); }, ttir::parseOp,
        [](Operation *op, OpAsmPrinter &printer, StringRef) {
          printer << op->getName();
          ttir::printOp(printer, op);
        }));
  };
  for (const LibraryOp &row : kLibraryOps) {
    add(row.name);
  }
  add(kGenericOpName);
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
  return {findRow(op)->twin, op->getContext()};
}

Operation *createLibraryOp(OpBuilder &builder, Operation *ttirOp,
                           ValueRange operands) {
  const LibraryOp *row = findRow(ttirOp);
  OperationState state(ttirOp->getLoc(), row ? row->name : kGenericOpName);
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
  if (!row) {
    state.addAttribute(kTwinAttr, ttirOp->getName().getIdentifier());
  } else if (row->hasComputeConfig) {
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
  state.attributes.set(kOriginAttr, libraryOp->getName().getIdentifier());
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
