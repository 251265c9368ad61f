#include "compiler/Conversion/TTIRToTTMetal/ComputeEmitter.h"

#include "compiler/Conversion/TTIRToTTMetal/Padding.h"
#include "compiler/Dialect/TTIR/TTIROps.h"

namespace mlir::tt {

using namespace ttkernel;
using Node = TileProgram::Node;
using Step = TileProgram::Step;

void callLibrary(KernelBuilder &kernel, const Twine &function,
                 ArrayRef<StringRef> parameters, ArrayRef<Int> args) {
  kernel.call<LibraryCallOp>(
      kernel.builder.getStringAttr(function),
      kernel.builder.getStrArrayAttr(parameters),
      llvm::map_to_vector(args, [&](Int arg) { return kernel.lower(arg); }));
}

ComputeEmitter::ComputeEmitter(DispatchBuilder &dispatch,
                               const TileProgram &program, bool mixedInputs,
                               bool mixedOutputs)
    : kernel(dispatch.compute), program(program), settings(dispatch.settings),
      mixedInputs(mixedInputs), mixedOutputs(mixedOutputs) {}

void ComputeEmitter::setUnpackFormats(const CircularBuffer &srcA,
                                      const CircularBuffer &srcB) {
  kernel.call<ReconfigDataFormatOp>(srcA, srcB, UnitAttr())
      .setIntegers(program.hasIntegers());
}

void ComputeEmitter::prepareCopy(const CircularBuffer &buffer) {
  setUnpackFormats(buffer, buffer);
  initCopy(buffer);
}

bool ComputeEmitter::copiesBits(const CircularBuffer &buffer) const {
  return settings.careful && buffer.type.getFormat() == DataType::BFloat16;
}

void ComputeEmitter::initCopy(const CircularBuffer &buffer) {
  if (copiesBits(buffer)) {
    kernel.call<CopyBf16InitOp>(buffer);
  } else {
    kernel.call<CopyTileInitOp>(buffer);
  }
}

void ComputeEmitter::copy(const CircularBuffer &buffer, Int tile, Int slot) {
  if (copiesBits(buffer)) {
    kernel.call<CopyBf16TileOp>(buffer, tile, slot);
  } else {
    kernel.call<CopyTileOp>(buffer, tile, slot);
  }
}

void ComputeEmitter::evaluate(const TileProgram::Pass &pass,
                              function_ref<Input(unsigned)> getInput) {
  std::optional<DataType> unpacking;
  for (const Step &step : pass.steps) {
    const Node &node = program.nodes[step.node];
    StringRef type = getName(node.type);
    auto slots = llvm::to_vector_of<Int>(step.slots);
    if (step.kind == Step::Kind::Apply) {
      apply(node, slots);
    } else if (step.kind == Step::Kind::Move) {
      callLibrary(kernel, "move_tile", {type}, slots);
    } else if (node.kind == Node::Kind::Fill) {
      callLibrary(kernel, "fill_tile", {type}, {slots[0], node.bits});
    } else {
      auto [buffer, tile] = getInput(step.node);
      if (mixedInputs && unpacking != buffer.type.getFormat()) {
        unpacking = buffer.type.getFormat();
        prepareCopy(buffer);
      }
      copy(buffer, tile, slots[0]);
      if (node.read.broadcastColumn) {
        callLibrary(kernel, "broadcast_column_tile", {type}, slots);
      }
      if (node.read.broadcastRow) {
        callLibrary(kernel, "broadcast_row_tile", {type}, slots);
      }
      // Round a product as if it had been stored, so fusing changes nothing.
      if (node.kind == Node::Kind::Product && settings.careful &&
          !program.matmul->exact) {
        callLibrary(kernel, "finish_product_tile", {type}, slots);
      } else if (node.kind == Node::Kind::Product &&
                 node.type == LaneType::BF16 && settings.wideDst) {
        callLibrary(kernel, "typecast_tile", {"F32", type}, slots);
      }
    }
  }
}

void ComputeEmitter::apply(const Node &node, ArrayRef<Int> slots) {
  const DeviceOp &row = *findDeviceOp(node.op);
  Location loc = node.op->getLoc();
  kernel.setLoc(loc);
  StringRef type = getName(getLaneType(node.op->getOperands().back()));
  std::string function = row.function.str();
  if (auto form = node.op->getAttrOfType<StringAttr>("approximate");
      form && form == "tanh") {
    function += "_tanh";
  }
  if (!settings.careful && isFloat(node.type) &&
      isa<ttir::AddOp, ttir::SubtractOp, ttir::MultiplyOp>(node.op)) {
    function = "plain_" + function;
  }
  function += "_tile";
  if (isa<ttir::BitcastConvertOp>(node.op)) {
    return;
  }
  if (isa<ttir::TypecastOp>(node.op)) {
    // DST holds a bf16 as the f32 of the same value, and integers wrap.
    LaneType from = getLaneType(node.op->getOperand(0));
    bool keepsBits = isFloat(from)
                         ? node.type == LaneType::F32
                         : !isFloat(node.type) && node.type != LaneType::Bool;
    if (!keepsBits) {
      callLibrary(kernel, function, {type, getName(node.type)}, slots);
    }
    return;
  }
  // Where the vendor has the function too, the IR keeps the vendor's name.
  auto create = [&](const Twine &name, ValueRange operands,
                    ArrayRef<NamedAttribute> attrs = {}) {
    kernel.builder.create(loc, kernel.builder.getStringAttr("ttkernel." + name),
                          operands, {}, attrs);
  };
  if (!RegisteredOperationName::lookup("ttkernel." + function,
                                       kernel.getContext()) ||
      slots.size() != 1) {
    callLibrary(kernel, function, {type}, slots);
  } else if (settings.approximate && row.hasApproximation) {
    create(function + "_init", {});
    create(function, kernel.lower(slots[0]));
    callLibrary(kernel, "sfpu_init", {}, {});
  } else {
    create(function, kernel.lower(slots[0]),
           {{"precise", kernel.builder.getStringAttr(type)}});
  }
}

void ComputeEmitter::beginReduction(const TileProgram::Pass &pass) {
  const Node &node = program.nodes[pass.node];
  callLibrary(kernel, "fill_tile", {getName(getAccumulatorType(node))},
              {0, getIdentity(node)});
}

void ComputeEmitter::accumulate(const TileProgram::Pass &pass, Int step) {
  const Node &node = program.nodes[pass.node];
  kernel.setLoc(node.op->getLoc());
  maskReduction(kernel, program, node, pass.resultSlot, step);
  // A sum starts from +0, so it has no -0 to keep.
  bool isPlain =
      isFloat(node.type) && (isa<ttir::SumOp>(node.op) ||
                             (isa<ttir::ProdOp>(node.op) && !settings.careful));
  callLibrary(kernel,
              Twine(isPlain ? "plain_" : "") + findDeviceOp(node.op)->function +
                  "_tile",
              {getName(getAccumulatorType(node))}, {0, pass.resultSlot});
}

void ComputeEmitter::endReduction(const TileProgram::Pass &pass) {
  const Node &node = program.nodes[pass.node];
  StringRef type = getName(getAccumulatorType(node));
  std::string kind = llvm::convertToCamelFromSnakeCase(
      findDeviceOp(node.op)->name, /*capitalizeFirst=*/true);
  // The result fills the reduced axes, so later passes need no broadcast.
  size_t rank = program.shape.size();
  if (llvm::is_contained(program.reducedDims, rank - 2)) {
    callLibrary(kernel, "reduce_rows_tile", {type, kind}, {0});
  }
  if (llvm::is_contained(program.reducedDims, rank - 1)) {
    callLibrary(kernel, "reduce_columns_tile", {type, kind}, {0});
  }
  if (node.type == LaneType::BF16 && settings.wideDst) {
    callLibrary(kernel, "typecast_tile", {type, getName(node.type)}, {0});
  }
}

void ComputeEmitter::pack(const CircularBuffer &buffer, unsigned slot,
                          int64_t count, std::optional<Int> adds) {
  if (buffer.type.getFormat() == DataType::UInt16) {
    kernel.loop("slot", slot, slot + count, [&](Int each) {
      callLibrary(kernel, "encode_bf16_tile", {}, each);
    });
  }
  kernel.call<TileRegsCommitOp>();
  kernel.call<CBReserveBackOp>(buffer, count);
  kernel.call<TileRegsWaitOp>();
  if (mixedOutputs) {
    kernel.call<PackReconfigDataFormatOp>(buffer);
  }
  // A change of format turns accumulation off, so this comes after it.
  if (adds) {
    kernel.call<PackReconfigL1AccOp>(*adds);
  }
  kernel.loop("slot", slot, slot + count, [&](Int from) {
    kernel.call<PackTileOp>(from, buffer, Value());
  });
  kernel.call<TileRegsReleaseOp>();
  kernel.call<CBPushBackOp>(buffer, count);
}

} // namespace mlir::tt
