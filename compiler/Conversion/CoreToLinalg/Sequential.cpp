// Ops in which one element's work depends on another's, so linalg cannot say
// them. Each fills buffers of its own in loops.

#include "compiler/Conversion/CoreToLinalg/Lowering.h"
#include "compiler/Dialect/Core/CoreOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tt::core {

using arith::CmpIPredicate;
using Index = SmallVector<Value>;

static Value constant(ImplicitLocOpBuilder &b, int64_t value) {
  return arith::ConstantIndexOp::create(b, value);
}

static Index replaced(ValueRange index, int64_t axis, Value position) {
  Index result(index);
  result[axis] = position;
  return result;
}

/// Visits the indices in row-major order, from `first` on along `axis`.
static void forEach(ImplicitLocOpBuilder &b, ArrayRef<int64_t> shape,
                    function_ref<void(ValueRange)> visit, int64_t axis = 0,
                    Value first = {}) {
  Index starts(shape.size(), constant(b, 0));
  Index steps(shape.size(), constant(b, 1));
  Index ends =
      llvm::map_to_vector(shape, [&](int64_t end) { return constant(b, end); });
  scf::buildLoopNest(
      b, b.getLoc(), first ? replaced(starts, axis, first) : starts, ends,
      steps, [&](OpBuilder &, Location, ValueRange index) { visit(index); });
}

static Value makeBuffer(ImplicitLocOpBuilder &b, Value like,
                        function_ref<Value(ValueRange)> element) {
  Value buffer = memref::AllocOp::create(
      b,
      MemRefType::get(getShape(like), lowerType(getElementTypeOrSelf(like))));
  forEach(b, getShape(like), [&](ValueRange index) {
    memref::StoreOp::create(b, element(index), buffer, index);
  });
  return buffer;
}

static Value copyToBuffer(ImplicitLocOpBuilder &b, Value tensor) {
  return makeBuffer(b, tensor, [&](ValueRange index) -> Value {
    return tensor::ExtractOp::create(b, tensor, index);
  });
}

static Value toTensor(ImplicitLocOpBuilder &b, Value buffer) {
  return bufferization::ToTensorOp::create(
      b, RankedTensorType::get(getShape(buffer), getElementTypeOrSelf(buffer)),
      buffer, /*restrict=*/true, /*writable=*/true);
}

static Value lowerScan(Lowering &lowering, Value input, int64_t axis,
                       Fn combiner) {
  ImplicitLocOpBuilder &b = lowering.builder;
  Type type = getElementTypeOrSelf(input);
  // In f32, a long running sum would stop growing.
  Type wide = type.isFloat() ? b.getF64Type() : type;
  Value buffer = copyToBuffer(b, lowering.get(input));
  Shape lines = inferReduction(getShape(input), axis, /*keepAxes=*/true);
  forEach(b, lines, [&](ValueRange line) {
    Value start = buildScalar(b, getIdentity(combiner, wide));
    Value first = constant(b, 0);
    Value end = constant(b, getShape(input)[axis]);
    scf::ForOp::create(
        b, first, end, constant(b, 1), start,
        [&](OpBuilder &, Location, Value position, ValueRange running) {
          Index index = replaced(line, axis, position);
          Value next = buildCast(b, memref::LoadOp::create(b, buffer, index),
                                 type, wide);
          next = buildCombined(b, combiner, running[0], next, wide);
          memref::StoreOp::create(b, buildCast(b, next, wide, type), buffer,
                                  index);
          scf::YieldOp::create(b, next);
        });
  });
  return toTensor(b, buffer);
}

static Value lowerScatter(Lowering &lowering, ScatterOp op) {
  ImplicitLocOpBuilder &b = lowering.builder;
  std::optional<Fn> combiner = op.getFn();
  Value buffer = copyToBuffer(b, lowering.get(op.getInput()));
  forEach(b, getShape(op.getPositions()), [&](ValueRange index) {
    Value position = arith::IndexCastOp::create(
        b, b.getIndexType(),
        tensor::ExtractOp::create(b, lowering.get(op.getPositions()), index));
    Value isInside =
        arith::CmpIOp::create(b, CmpIPredicate::ult, position,
                              constant(b, getShape(buffer)[op.getAxis()]));
    scf::IfOp::create(b, isInside, [&](OpBuilder &, Location) {
      Index place = replaced(index, op.getAxis(), position);
      Value update =
          tensor::ExtractOp::create(b, lowering.get(op.getUpdates()), index);
      if (combiner) {
        update = buildCombined(b, *combiner,
                               memref::LoadOp::create(b, buffer, place), update,
                               op.getType().getElementType());
      }
      memref::StoreOp::create(b, update, buffer, place);
      scf::YieldOp::create(b);
    });
  });
  return toTensor(b, buffer);
}

namespace {

/// A Shell sort of (value, index) pairs. No two pairs are equal, so it is
/// stable.
class Sorter {
public:
  Sorter(Lowering &lowering, SortOp op)
      : b(lowering.builder), op(op), axis(op.getAxis()),
        values(copyToBuffer(b, lowering.get(op.getInput()))),
        indices(makeBuffer(b, op.getIndices(), [&](ValueRange index) -> Value {
          return arith::IndexCastOp::create(b, b.getI32Type(), index[axis]);
        })) {}

  SmallVector<Value> sort() {
    int64_t widest = 1;
    int64_t passes = 1;
    for (; 3 * widest + 1 < getShape(values)[axis]; ++passes) {
      widest = 3 * widest + 1;
    }
    Value firstGap = constant(b, widest);
    Value first = constant(b, 0);
    Value end = constant(b, passes);
    scf::ForOp::create(
        b, first, end, constant(b, 1), firstGap,
        [&](OpBuilder &, Location, Value, ValueRange gap) {
          forEach(
              b, getShape(values),
              [&](ValueRange index) { sink(index, gap[0]); }, axis, gap[0]);
          Value next = arith::DivUIOp::create(b, gap[0], constant(b, 3));
          scf::YieldOp::create(b, next);
        });
    return {toTensor(b, values), toTensor(b, indices)};
  }

private:
  struct Entry {
    Value value;
    Value index;
  };

  Entry load(ValueRange at) {
    return {memref::LoadOp::create(b, values, at),
            memref::LoadOp::create(b, indices, at)};
  }

  void store(Entry entry, ValueRange at) {
    memref::StoreOp::create(b, entry.value, values, at);
    memref::StoreOp::create(b, entry.index, indices, at);
  }

  /// Whether `x` comes first by its value alone. NaN is the greatest.
  Value beats(Value x, Value y) {
    if (op.getDescending()) {
      std::swap(x, y);
    }
    Type type = getElementTypeOrSelf(op.getInput());
    Value wins = buildLess(b, x, y, type);
    if (!type.isFloat()) {
      return wins;
    }
    auto isNan = [&](Value value) -> Value {
      value = buildCast(b, value, type, widen(type));
      return arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, value, value);
    };
    Value xIsNan = isNan(x);
    return arith::OrIOp::create(
        b, wins,
        arith::CmpIOp::create(b, CmpIPredicate::ult, xIsNan, isNan(y)));
  }

  Value precedes(Entry x, Entry y) {
    Value wins = beats(x.value, y.value);
    Value loses = beats(y.value, x.value);
    Value isEarlier =
        arith::CmpIOp::create(b, CmpIPredicate::ult, x.index, y.index);
    Value isTie = arith::CmpIOp::create(b, CmpIPredicate::eq, wins, loses);
    return arith::SelectOp::create(b, isTie, isEarlier, wins);
  }

  /// Moves an entry toward the front, `gap` places at a time.
  void sink(ValueRange index, Value gap) {
    Entry moving = load(index);
    auto before = [&](Value position) {
      Value limited = arith::MaxUIOp::create(b, position, gap);
      return replaced(index, axis, arith::SubIOp::create(b, limited, gap));
    };
    auto loop = scf::WhileOp::create(
        b, b.getIndexType(), index[axis],
        [&](OpBuilder &, Location, ValueRange hole) {
          Value hasRoom =
              arith::CmpIOp::create(b, CmpIPredicate::uge, hole[0], gap);
          Value goesOn = arith::AndIOp::create(
              b, hasRoom, precedes(moving, load(before(hole[0]))));
          scf::ConditionOp::create(b, goesOn, hole);
        },
        [&](OpBuilder &, Location, ValueRange hole) {
          Index next = before(hole[0]);
          store(load(next), replaced(index, axis, hole[0]));
          scf::YieldOp::create(b, next[axis]);
        });
    store(moving, replaced(index, axis, loop.getResult(0)));
  }

  ImplicitLocOpBuilder &b;
  SortOp op;
  int64_t axis;
  Value values;
  Value indices;
};

} // namespace

SmallVector<Value> lowerSequential(Lowering &lowering, Operation *op) {
  if (auto scan = dyn_cast<ScanOp>(op)) {
    return {lowerScan(lowering, scan.getInput(), scan.getAxis(), scan.getFn())};
  }
  if (auto scatter = dyn_cast<ScatterOp>(op)) {
    return {lowerScatter(lowering, scatter)};
  }
  if (auto sort = dyn_cast<SortOp>(op)) {
    return Sorter(lowering, sort).sort();
  }
  return {};
}

} // namespace mlir::tt::core
