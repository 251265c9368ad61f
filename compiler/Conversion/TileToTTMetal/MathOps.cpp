// The ops of the compute kernel. Most are one call of our SFPU library.
#include "compiler/Conversion/TileToTTMetal/Emitter.h"

namespace mlir::tt {

using namespace tile;
using namespace ttkernel;

/// The SFPU library's name for a value's type.
static StringRef spellType(Value tiles) {
  constexpr std::array<StringRef, getMaxEnumValForLaneType() + 1> kNames = {
      "F32", "BF16", "I32", "U32", "Bool"};
  return kNames[static_cast<size_t>(getDstType(tiles).getLane())];
}

void Emitter::forEachSlot(ValueRange values,
                          function_ref<void(SmallVector<Int>)> body) {
  kernel.loop("slot", getDstType(values[0]).getCount(), [&](Int offset) {
    body(llvm::map_to_vector(
        values, [&](Value value) { return offset + *getSlot(value); }));
  });
}

void Emitter::callOnSlots(const Twine &function, ArrayRef<StringRef> parameters,
                          uint64_t rows, ValueRange values,
                          ArrayRef<Int> more) {
  std::string count = std::to_string(rows);
  SmallVector<StringRef> all(parameters);
  if (rows < kTileSide) {
    all.push_back(count);
  }
  forEachSlot(values, [&](SmallVector<Int> args) {
    llvm::append_range(args, more);
    kernel.callLibrary(function + "_tile", all, args);
  });
}

void Emitter::emit(UnpackOp op) {
  setup->prepare(op);
  CBType buffer = op.getPages().getType().getBuffer();
  Int first = evaluate(op, 0U);
  kernel.loop("slot", op.getType().getCount(), [&](Int offset) {
    Int tile = first + offset;
    Int slot = offset + *getSlot(op);
    if (op.getTransposed()) {
      kernel.call<TransposeTileOp>(buffer, tile, slot);
    } else if (setup->copiesBits(buffer)) {
      kernel.call<CopyBf16TileOp>(buffer, tile, slot);
    } else {
      kernel.call<CopyTileOp>(buffer, tile, slot);
    }
  });
}

void Emitter::emit(PackOp op) {
  setup->prepare(op);
  forEachSlot(op.getInput(), [&](ArrayRef<Int> slots) {
    kernel.call<PackTileOp>(slots[0], op.getType().getBuffer(), Value());
  });
}

void Emitter::emit(FillOp op) {
  if (!op.getCleared()) {
    callOnSlots("fill", spellType(op), op.getRows(), op.getResult(),
                Int(getLaneBits(op.getValue())));
  }
}

void Emitter::emit(CopyOp op) {
  callOnSlots("move", spellType(op), op.getRows(),
              {op.getResult(), op.getInput()});
}

void Emitter::emit(ApplyOp op) {
  const core::Primitive &primitive = getPrimitive(op.getFn());
  Value last = op.getInputs().back();
  StringRef type = spellType(last);
  std::string function =
      (op.getPlain() ? "plain_" : "") + std::string(primitive.sfpu->name);
  if (primitive.has(core::Primitive::Converts)) {
    // DST holds a bf16 as the f32 of the same value, and integers wrap.
    LaneType to = op.getType().getLane();
    bool keepsBits =
        isFloat(getDstType(last).getLane())
            ? to == LaneType::F32 || dispatch.program.getNarrowDst()
            : !isFloat(to) && to != LaneType::Bool;
    if (op.getFn() == Fn::Typecast && !keepsBits) {
      callOnSlots(function, {type, spellType(op)}, op.getRows(), last);
    }
    return;
  }
  // Where the vendor has the function too, the IR keeps the vendor's name.
  std::string name = "ttkernel." + function + "_tile";
  bool isCoarse = dispatch.program.getApproximate() &&
                  primitive.has(core::Primitive::Coarse);
  if (primitive.arity != 1 || (op.getRows() < kTileSide && !isCoarse) ||
      !RegisteredOperationName::lookup(name, op.getContext())) {
    return callOnSlots(function, type, op.getRows(), op.getInputs());
  }
  auto create = [&](const Twine &opName, ValueRange operands,
                    ArrayRef<NamedAttribute> attributes = {}) {
    kernel.builder.create(op.getLoc(), kernel.builder.getStringAttr(opName),
                          operands, {}, attributes);
  };
  forEachSlot(last, [&](ArrayRef<Int> slots) {
    if (isCoarse) {
      create(name + "_init", {});
      create(name, kernel.lower(slots[0]));
      kernel.callLibrary("sfpu_init", {}, {});
    } else {
      create(name, kernel.lower(slots[0]),
             {{"precise", kernel.builder.getStringAttr(type)}});
    }
  });
}

void Emitter::emit(BroadcastOp op) {
  callOnSlots(op.getLines() == Line::Rows ? "broadcast_row"
                                          : "broadcast_column",
              spellType(op), op.getRows(), op.getInput());
}

void Emitter::emit(ReduceOp op) {
  StringRef kind = op.getFn() == Fn::Add        ? "Sum"
                   : op.getFn() == Fn::Multiply ? "Prod"
                   : op.getFn() == Fn::Maximum  ? "Max"
                                                : "Min";
  callOnSlots("reduce_" + stringifyEnum(op.getLines()), {spellType(op), kind},
              op.getLines() == Line::Columns ? op.getRows() : kTileSide,
              op.getInput());
}

void Emitter::emit(MaskOp op) {
  auto count = [&](unsigned axis) {
    int64_t size = op.getSize()[axis];
    Int tile = evaluate(op, axis);
    return getDomain(op).getRange(op.getMap().getResult(axis)).max <
                   countTiles(size)
               ? countValid(size, tile)
               : max(Int(size) - tile * kTileSide, 0);
  };
  Int rows = count(0).named("valid_rows");
  Int columns = count(1).named("valid_cols");
  callOnSlots("mask", spellType(op), op.getRows(), op.getInput(),
              {rows, columns, getLaneBits(op.getValue())});
}

void Emitter::emit(BandOp op) {
  AffineMap map = op.getMap();
  Int shift = evaluate(op, (map.getResult(0) - map.getResult(1)) * kTileSide)
                  .named("shift");
  callOnSlots("mask_band", spellType(op), op.getRows(), op.getInput(),
              {shift + static_cast<int64_t>(op.getLeast()),
               shift + static_cast<int64_t>(op.getMost()),
               getLaneBits(op.getValueAttr())});
}

void Emitter::emit(ExpBelowOp op) {
  auto factor = static_cast<float>(op.getScale().convertToDouble() *
                                   llvm::numbers::log2e);
  callOnSlots("exp_below", spellType(op), op.getRows(), op.getOperands(),
              Int(std::bit_cast<uint32_t>(factor)));
}

void Emitter::emit(ProductOp op) {
  setup->prepare(op);
  Int lhs = evaluate(op, 0U).named("lhs_tile");
  Int rhs = evaluate(op, 1U).named("rhs_tile");
  kernel.call<MatmulBlockOp>(
      op.getLhs().getType().getBuffer(), op.getRhs().getType().getBuffer(), lhs,
      rhs, *getSlot(op), op.getTransposed(), op.getColumns(),
      op.getType().getCount() / static_cast<int64_t>(op.getColumns()),
      op.getStride());
}

void Emitter::emit(ExactProductOp op) {
  callOnSlots("matmul_f32", {}, kTileSide, op.getInput(),
              {std::min(op.getSize()[0], kTileSide),
               countValid(op.getSize()[1], evaluate(op, 0U))});
}

void Emitter::emit(FlagOp op) {
  callOnSlots("flag_" + stringifyEnum(op.getLines()), spellType(op),
              op.getLines() == Line::Rows ? op.getRows() : kTileSide,
              op.getOperands());
}

void Emitter::emit(FinishOp op) {
  callOnSlots("finish_product", spellType(op), op.getRows(), op.getInput());
}

void Emitter::emit(EncodeOp op) {
  callOnSlots("encode_bf16", spellType(op), op.getRows(), op.getInput());
}

} // namespace mlir::tt
