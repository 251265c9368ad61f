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

namespace {

/// `tw::NAME_tile<types>`.
struct LibraryFunction {
  /// That of an op which can be a step of a chain, or of any `tile.apply`.
  static LibraryFunction of(Operation *op);

  std::string name;
  SmallVector<StringRef, 2> types;
};

} // namespace

LibraryFunction LibraryFunction::of(Operation *op) {
  StringRef result = spellType(op->getResult(0));
  auto apply = dyn_cast<ApplyOp>(op);
  if (!apply) {
    return {isa<CopyOp>(op)     ? "move"
            : isa<FinishOp>(op) ? "finish_product"
                                : "encode_bf16",
            {result}};
  }
  StringRef type = spellType(apply.getInputs().back());
  if (apply.getFn() == Fn::Typecast) {
    return {"typecast", {type, result}};
  }
  return {(apply.getPlain() ? "plain_" : "") +
              std::string(getPrimitive(apply.getFn()).sfpu->name),
          {type}};
}

void Emitter::forEachSlot(ValueRange values,
                          function_ref<void(SmallVector<Int>, Int)> body) {
  kernel.loop("slot", getDstType(values[0]).getCount(), [&](Int tile) {
    auto getOwn = [&](Value value) {
      return (getDstType(value).getCount() > 1 ? tile : 0) + *getSlot(value);
    };
    body(llvm::map_to_vector(values, getOwn), tile);
  });
}

void Emitter::callOnSlots(const Twine &function, ArrayRef<StringRef> parameters,
                          uint64_t rows, ValueRange values,
                          function_ref<SmallVector<Int>(Int)> more) {
  std::string count = std::to_string(rows);
  SmallVector<StringRef> all(parameters);
  if (rows < kTileSide) {
    all.push_back(count);
  }
  forEachSlot(values, [&](SmallVector<Int> args, Int tile) {
    if (more) {
      args.append(more(tile));
    }
    kernel.callLibrary(function + "_tile", all, args);
  });
}

DenseMap<Operation *, SfpuChain> Emitter::findChains(Block &block) {
  DenseMap<Operation *, SfpuChain> chains;
  for (Operation &op : llvm::reverse(block)) {
    if (thread != Thread::Compute || chains.contains(&op)) {
      continue;
    }
    auto chain =
        SfpuChain::endingAt(&op, SfpuChain::kMostOthers, /*adjacent=*/true);
    if (auto count = llvm::count_if(chain.steps, std::not_fn(isFreeCast));
        count > 1 && count <= chainStepsLeft) {
      chainStepsLeft -= count;
      for (Operation *step : chain.steps) {
        chains[step] = chain;
      }
    }
  }
  return chains;
}

void Emitter::emit(const SfpuChain &chain) {
  Operation *last = chain.steps.back();
  auto rows = last->getAttrOfType<IntegerAttr>("rows");
  SmallVector<std::string> parameters{
      std::to_string(rows ? rows.getInt() : kTileSide)};
  for (Operation *step :
       llvm::make_filter_range(chain.steps, std::not_fn(isFreeCast))) {
    auto [name, types] = LibraryFunction::of(step);
    parameters.push_back("step::" + name +
                         "_tile<tw::" + llvm::join(types, ", tw::") + ">");
  }
  SmallVector<Value> values{last->getResult(0)};
  if (isa<CopyOp>(chain.steps.front())) {
    values.push_back(chain.steps.front()->getResult(0));
  }
  for (OpOperand *input : chain.getInputs()) {
    values.push_back(input->get());
  }
  forEachSlot(values, [&](ArrayRef<Int> slots, Int) {
    kernel.callLibrary("chain_tile", llvm::to_vector_of<StringRef>(parameters),
                       slots);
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
  forEachSlot(op.getInput(), [&](ArrayRef<Int> slots, Int) {
    kernel.call<PackTileOp>(slots[0], op.getType().getBuffer(), Value());
  });
}

void Emitter::emit(FillOp op) {
  if (!op.getCleared()) {
    callOnSlots("fill", spellType(op), op.getRows(), op.getResult(), [&](Int) {
      return SmallVector<Int>{getLaneBits(op.getValue())};
    });
  }
}

void Emitter::emit(CopyOp op) {
  auto [name, types] = LibraryFunction::of(op);
  callOnSlots(name, types, op.getRows(), {op.getResult(), op.getInput()});
}

void Emitter::emit(ApplyOp op) {
  if (isFreeCast(op)) {
    return;
  }
  const core::Primitive &primitive = getPrimitive(op.getFn());
  auto [function, types] = LibraryFunction::of(op);
  // Where the vendor has the function too, the IR keeps the vendor's name.
  std::string name = "ttkernel." + function + "_tile";
  bool isCoarse = dispatch.program.getApproximate() &&
                  primitive.has(core::Primitive::Coarse);
  if (primitive.arity != 1 || (op.getRows() < kTileSide && !isCoarse) ||
      !RegisteredOperationName::lookup(name, op.getContext())) {
    return callOnSlots(function, types, op.getRows(), op.getInputs());
  }
  auto create = [&](const Twine &opName, ValueRange operands,
                    ArrayRef<NamedAttribute> attributes = {}) {
    kernel.builder.create(op.getLoc(), kernel.builder.getStringAttr(opName),
                          operands, {}, attributes);
  };
  forEachSlot(op.getInputs(), [&](ArrayRef<Int> slots, Int) {
    if (isCoarse) {
      create(name + "_init", {});
      create(name, kernel.lower(slots[0]));
      kernel.callLibrary("sfpu_init", {}, {});
    } else {
      create(name, kernel.lower(slots[0]),
             {{"precise", kernel.builder.getStringAttr(types[0])}});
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

Int Emitter::countInside(Indexed op, unsigned result, int64_t size,
                         int64_t span, Int offset) {
  Int tile = evaluate(op, result) + offset;
  int64_t last = getDomain(op).getRange(op.getMap().getResult(result)).max;
  return last + span <= countTiles(size)
             ? countValid(size, tile)
             : min(max(Int(size) - tile * kTileSide, 0), kTileSide);
}

void Emitter::emit(MaskOp op) {
  auto count = [&](unsigned axis, int64_t span, Int offset) {
    return countInside(op, axis, op.getSize()[axis], span, offset);
  };
  callOnSlots("mask", spellType(op), op.getRows(), op.getInput(),
              [&](Int tile) {
                return SmallVector<Int>{
                    count(0, 1, 0).named("valid_rows"),
                    count(1, op.getType().getCount(), tile).named("valid_cols"),
                    getLaneBits(op.getValue())};
              });
}

void Emitter::emit(BandOp op) {
  AffineMap map = op.getMap();
  Int first = evaluate(op, map.getResult(0) - map.getResult(1));
  callOnSlots(
      "mask_band", spellType(op), op.getRows(), op.getInput(), [&](Int tile) {
        Int shift = ((first - tile) * kTileSide).named("shift");
        return SmallVector<Int>{shift + static_cast<int64_t>(op.getLeast()),
                                shift + static_cast<int64_t>(op.getMost()),
                                getLaneBits(op.getValueAttr())};
      });
}

void Emitter::emit(ExpBelowOp op) {
  auto factor = static_cast<float>(op.getScale().convertToDouble() *
                                   llvm::numbers::log2e);
  callOnSlots(
      "exp_below", spellType(op), op.getRows(), op.getOperands(),
      [&](Int) { return SmallVector<Int>{std::bit_cast<uint32_t>(factor)}; });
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
  callOnSlots("matmul_f32", {}, kTileSide, op.getInput(), [&](Int) {
    return SmallVector<Int>{std::min(op.getSize()[0], kTileSide),
                            countInside(op, 0, op.getSize()[1])};
  });
}

void Emitter::emit(FlagOp op) {
  callOnSlots("flag_" + stringifyEnum(op.getLines()), spellType(op),
              op.getLines() == Line::Rows ? op.getRows() : kTileSide,
              op.getOperands());
}

void Emitter::emit(FinishOp op) {
  auto [name, types] = LibraryFunction::of(op);
  callOnSlots(name, types, op.getRows(), op.getInput());
}

void Emitter::emit(EncodeOp op) {
  auto [name, types] = LibraryFunction::of(op);
  callOnSlots(name, types, op.getRows(), op.getInput());
}

} // namespace mlir::tt
