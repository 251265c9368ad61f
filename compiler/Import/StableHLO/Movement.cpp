// Ops that make tensors, or rearrange them.

#include "compiler/Import/StableHLO/Rules.h"

namespace mlir::tt::stablehlo {

static Lowered lowerConstant(TTIRBuilder &b, Op op) {
  return one(b.emit("constant", op.getType(), {},
                    NamedAttribute("value", op->getAttr("value"))));
}

static Lowered fill(TTIRBuilder &b, Op op, TypedAttr value) {
  return one(b.broadcast(b.scalar(value, op.getType().getElementType()),
                         op.getType().getShape()));
}

static Lowered lowerIota(TTIRBuilder &b, Op op) {
  int64_t axis = op.getInteger("iota_dimension");
  if (failed(ttir::checkList(op, "iota_dimension", axis, 1, 0)) ||
      failed(ttir::checkAxis(op, axis, op.getType().getRank()))) {
    return failure();
  }
  return one(
      b.count(op.getType().getShape(), axis, op.getType().getElementType()));
}

static Lowered lowerBroadcastInDim(TTIRBuilder &b, Op op) {
  Axes targets = op.getList("broadcast_dimensions");
  ArrayRef<int64_t> shape = op.getType().getShape();
  if (failed(ttir::checkList(op, "dims", targets, getRank(op[0]), 0)) ||
      failed(ttir::checkAxes(op, targets, shape.size())) ||
      failed(ttir::checkBroadcastsTo(op, "operand", getShape(op[0]),
                                     pick(shape, targets)))) {
    return failure();
  }
  return one(b.spread(op[0], targets, shape));
}

static Lowered lowerReshape(TTIRBuilder &b, Op op) {
  if (countElements(getShape(op[0])) != op.getType().getNumElements()) {
    return op->emitOpError("cannot reshape ")
           << op[0].getType() << " to " << op.getType();
  }
  return one(b.reshape(op[0], op.getType().getShape()));
}

static Lowered lowerConcatenate(TTIRBuilder &b, Op op) {
  return one(b.emit("concat", op.getType(), op->getOperands(),
                    b.integer("dim", op.getInteger("dimension"))));
}

static Lowered lowerSlice(TTIRBuilder &b, Op op) {
  Shape starts = op.getList("start_indices");
  Shape limits = op.getList("limit_indices");
  for (auto [start, limit, length] :
       llvm::zip(starts, limits, getShape(op[0]))) {
    if (start < 0 || start > limit || limit > length) {
      return op->emitOpError("cannot take ")
             << start << ":" << limit << " of an axis of length " << length;
    }
  }
  return one(b.emit("slice_static", op.getType(), op[0],
                    {b.list("begins", starts), b.list("ends", limits),
                     b.list("step", op.getList("strides"))}));
}

static Lowered lowerPad(TTIRBuilder &b, Op op) {
  Shape lows = op.getList("edge_padding_low");
  Shape highs = op.getList("edge_padding_high");
  Shape gaps = op.getList("interior_padding");
  if (failed(ttir::checkList(op, "interior", gaps, gaps.size(), 0)) ||
      failed(ttir::checkRank(op, op[1], "padding value", 0))) {
    return failure();
  }
  Source inside{op[0], b.getDims(lows.size())};
  Shape shape;
  for (auto [position, length, low, high, gap] :
       llvm::zip(inside.index, getShape(op[0]), lows, highs, gaps)) {
    int64_t span = length + std::max<int64_t>(length - 1, 0) * gap;
    shape.push_back(low + span + high);
    inside.guard.requireWithin(position, shape.back(), low, low + span);
    if (gap != 0) {
      inside.guard.requireZero((position - low) % (gap + 1));
    }
    position = (position - low).floorDiv(gap + 1);
  }
  if (failed(ttir::checkResult(op, shape))) {
    return failure();
  }
  return one(b.remap(shape, {inside, {op[1]}}));
}

/// Where a window of `sizes` starts along each axis of the first operand: a
/// constant, or a symbol that `lookups` gives. Starts are clamped so that it
/// fits.
static FailureOr<SmallVector<AffineExpr>>
findStarts(TTIRBuilder &b, Op op, ValueRange starts, ArrayRef<int64_t> sizes,
           SmallVectorImpl<Lookup> &lookups) {
  ArrayRef<int64_t> whole = getShape(op[0]);
  if (starts.size() != whole.size() || sizes.size() != whole.size()) {
    return op->emitOpError("needs a start and a size for each of ")
           << whole.size() << " axes";
  }
  SmallVector<AffineExpr> offsets;
  for (auto [start, size, length] : llvm::zip(starts, sizes, whole)) {
    if (size < 0 || size > length) {
      return op->emitOpError("has a window of ")
             << size << " on an axis of " << length;
    }
    if (getRank(start) != 0 || !getElementType(start).isInteger()) {
      return op->emitOpError("needs starts that are scalar integers");
    }
    TypedAttr known = findSplat(start);
    if (known || size == length) {
      double given = known ? getNumber(known) : 0;
      offsets.push_back(b.getConstant(static_cast<int64_t>(
          std::clamp<double>(given, 0, static_cast<double>(length - size)))));
    } else {
      offsets.push_back(b.getSymbol(lookups.size()));
      lookups.push_back({start, {}, length - size});
    }
  }
  return offsets;
}

static Lowered lowerDynamicSlice(TTIRBuilder &b, Op op) {
  Shape sizes = op.getList("slice_sizes");
  SmallVector<Lookup> lookups;
  auto starts =
      findStarts(b, op, op->getOperands().drop_front(), sizes, lookups);
  if (failed(starts)) {
    return failure();
  }
  Source source{op[0], b.getDims(sizes.size())};
  for (auto [position, start] : llvm::zip(source.index, *starts)) {
    position = position + start;
  }
  return one(b.remap(sizes, source, lookups));
}

static Lowered lowerDynamicUpdateSlice(TTIRBuilder &b, Op op) {
  if (op->getNumOperands() < 2) {
    return op->emitOpError("needs an update");
  }
  ArrayRef<int64_t> whole = getShape(op[0]);
  ArrayRef<int64_t> sizes = getShape(op[1]);
  SmallVector<Lookup> lookups;
  auto starts =
      findStarts(b, op, op->getOperands().drop_front(2), sizes, lookups);
  if (failed(starts)) {
    return failure();
  }
  Source update{op[1], b.getDims(whole.size())};
  for (auto [position, start, size, length] :
       llvm::zip(update.index, *starts, sizes, whole)) {
    position = position - start;
    if (size == 1 && length > 1) {
      update.guard.requireZero(std::exchange(position, b.getConstant(0)));
    } else if (size < length) {
      update.guard.requireNonNegative(position);
      update.guard.requireNonNegative(size - 1 - position);
    }
  }
  return one(
      b.remap(whole, {update, {op[0], b.getDims(whole.size())}}, lookups));
}

/// A wide element is a last axis of narrow ones, with the lowest bits first.
static Lowered lowerBitcast(TTIRBuilder &b, Op op) {
  Formula x = b(op[0]);
  Type type = op.getType().getElementType();
  unsigned from = x.getWidth();
  unsigned to = type.getIntOrFloatBitWidth();
  if (from == to) {
    return one(x.as(type));
  }
  if (from == 1 || to == 1) {
    return op->emitOpError("cannot pack or unpack i1");
  }
  Formula bits = x.asInteger(/*isSigned=*/false);
  int64_t parts = std::max(from, to) / std::min(from, to);
  Shape shape(getShape(x));
  if (from > to) {
    Formula offsets = b(b.count(parts, 0, bits.getType())) * to;
    bits = b(b.reshape(bits, join(shape, Shape{1}))) >> offsets;
    return one(bits.toInteger(to, /*isSigned=*/false).as(type));
  }
  if (shape.empty() || shape.pop_back_val() != parts) {
    return op->emitOpError("needs a last axis of length ") << parts;
  }
  bits = bits.toInteger(to, /*isSigned=*/false);
  Formula placed = bits << b(b.count(parts, 0, bits.getType())) * from;
  return one(
      b(b.reshape(b.reduce(Fn::Add, placed, shape.size()), shape)).as(type));
}

void addMovementRules(Rules &rules) {
  rules["bitcast_convert"] = lowerBitcast;
  rules["broadcast"] = [](TTIRBuilder &b, Op op) -> Lowered {
    Shape shape = join(op.getList("broadcast_sizes"), getShape(op[0]));
    return failed(ttir::checkResult(op, shape))
               ? Lowered()
               : one(b.broadcast(op[0], shape));
  };
  // With a static result, the shape operand of a dynamic op says nothing new.
  rules["broadcast_in_dim"] = rules["dynamic_broadcast_in_dim"] =
      lowerBroadcastInDim;
  rules["iota"] = rules["dynamic_iota"] = lowerIota;
  rules["reshape"] = rules["dynamic_reshape"] = lowerReshape;
  rules["constant"] = rules["chlo.constant"] = rules["sdy.constant"] =
      lowerConstant;
  rules["chlo.constant_like"] = [](TTIRBuilder &b, Op op) {
    return fill(b, op, op->getAttrOfType<TypedAttr>("value"));
  };
  rules["concatenate"] = lowerConcatenate;
  rules["dynamic_slice"] = lowerDynamicSlice;
  rules["dynamic_update_slice"] = lowerDynamicUpdateSlice;
  rules["get_dimension_size"] = [](TTIRBuilder &b, Op op) {
    return fill(b, op,
                b.getBuilder().getI64IntegerAttr(
                    getShape(op[0])[op.getInteger("dimension")]));
  };
  rules["pad"] = lowerPad;
  rules["reverse"] = [](TTIRBuilder &b, Op op) {
    return one(b.emit("reverse", op[0],
                      b.list("dimensions", op.getList("dimensions"))));
  };
  rules["slice"] = lowerSlice;
  rules["transpose"] = [](TTIRBuilder &b, Op op) -> Lowered {
    Axes order = op.getList("permutation");
    return failed(ttir::checkList(op, "dims", order, getRank(op[0])))
               ? Lowered()
               : one(b.permute(op[0], order));
  };
}

} // namespace mlir::tt::stablehlo
