#include "compiler/Dialect/Core/Access.h"
#include "compiler/Dialect/Core/GraphBuilder.h"
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tt {

#define GEN_PASS_DEF_EXPANDSEQUENTIAL
#include "compiler/Passes.h.inc"

namespace {

using namespace core;
using Values = SmallVector<Value, 2>;

constexpr double kMaxComparisons = 1 << 28;
constexpr double kManyComparisons = 1 << 18;

/// What a combiner leaves any value as it is by, even a negative zero.
Value buildIdentity(GraphBuilder &b, Fn combiner, Type type) {
  return combiner == Fn::Add ? b.scalar(-0.0, type)
                             : b.scalar(getIdentity(combiner, type), type);
}

/// After each step, an element has summed twice as many as before.
Values expand(GraphBuilder &b, ScanOp op) {
  // In that order, a product could overflow before it meets a zero.
  if (op.getFn() != Fn::Add) {
    return {};
  }
  Value sums = op.getInput();
  ArrayRef<int64_t> shape = getShape(sums);
  for (int64_t reach = 1; reach < shape[op.getAxis()]; reach *= 2) {
    Source earlier{sums, b.getDims(shape.size())};
    AffineExpr &position = earlier.index[op.getAxis()];
    position = position - reach;
    earlier.guard.requireNonNegative(position);
    Value nothing = buildIdentity(b, Fn::Add, getElementType(sums));
    sums = b.apply(Fn::Add, sums, b.remap(shape, {earlier, {nothing}}));
  }
  return {sums};
}

/// An element's place is the count of those that come before it.
Values expand(GraphBuilder &b, SortOp op) {
  Value x = op.getInput();
  int64_t axis = op.getAxis();
  int64_t length = getShape(x)[axis];
  if (static_cast<double>(countElements(getShape(x))) * length >
      kMaxComparisons) {
    return {};
  }
  // Pairs each element with all of its line, which lie along a new first axis.
  auto others = [&](Value tensor) {
    Shape shape = join(Shape{length}, getShape(tensor));
    SmallVector<AffineExpr> d = b.getDims(shape.size());
    Source source{tensor, llvm::to_vector(ArrayRef(d).drop_front())};
    source.index[axis] = d[0];
    return b.remap(shape, source);
  };
  auto sumOverOthers = [&](Value terms) {
    return b.reshape(b.reduce(Fn::Add, terms, 0), getShape(x));
  };
  auto precedes = [&](Value p, Value q) {
    if (op.getDescending()) {
      std::swap(p, q);
    }
    Value less = b.apply(Fn::Lt, p, q);
    return getElementType(x).isFloat()
               ? b.apply(Fn::Where, b.apply(Fn::Eq, q, q), less,
                         b.apply(Fn::Eq, p, p))
               : less;
  };
  Value own = b.along(b.iota(length, b.getI32()), axis, getRank(x));
  Value comesFirst = b.apply(Fn::Where, b.apply(Fn::Lt, others(own), own),
                             b.apply(Fn::LogicalNot, precedes(x, others(x))),
                             precedes(others(x), x));
  Value places = sumOverOthers(b.cast(comesFirst, b.getI32()));
  Value indices = sumOverOthers(b.apply(
      Fn::Where, b.apply(Fn::Eq, others(places), own), others(own), 0.0));

  Source source{x, b.getDims(getRank(x))};
  Lookup lookup{indices, source.index, length - 1};
  source.index[axis] = b.getSymbol(0);
  return {b.remap(getShape(x), source, lookup), indices};
}

/// The axes along which a tensor is not just a broadcast.
Axes findVaryingAxes(Value tensor) {
  while (ElementwiseOp conversion = getApplication(tensor, Fn::Typecast)) {
    tensor = conversion.getOperand(0);
  }
  auto remap = tensor.getDefiningOp<RemapOp>();
  return llvm::filter_to_vector(
      getOtherAxes(getRank(tensor), {}), [&](int64_t axis) {
        return getShape(tensor)[axis] > 1 &&
               (!remap || Access::ofRemap(remap).dependsOn(axis));
      });
}

class ScatterExpander {
public:
  ScatterExpander(GraphBuilder &b, ScatterOp op)
      : b(b), op(op), axis(op.getAxis()), whole(op.getType().getShape()),
        given(getShape(op.getPositions())),
        lines(findVaryingAxes(op.getPositions())) {
    llvm::erase(lines, axis);
  }

  Values expand() {
    double updates = countElements(given);
    double byLookup = static_cast<double>(countElements(pick(given, lines))) *
                      given[axis] * whole[axis];
    double direct = updates * whole[axis];
    double merging = updates * given[axis] + byLookup;
    if ((op.getFn() ? std::min(direct, merging) : byLookup) > kMaxComparisons) {
      return {};
    }
    if (!op.getFn()) {
      return {
          replace(op.getUpdates(), {op.getInput(), b.getDims(whole.size())})};
    }
    Fn combiner = *op.getFn();
    Value nothing = buildIdentity(b, combiner, getElementType(op));
    Value totals;
    // Merging takes more dispatches, so it must save much.
    if (direct <= std::min(merging + kManyComparisons, kMaxComparisons)) {
      Source total{combine(combiner, findHits()), b.getDims(whole.size())};
      requireCovered(total.guard, total.index);
      totals = b.remap(whole, {total, {nothing}});
    } else {
      Value positions = getPositions();
      Value same = b.apply(Fn::Eq, positions,
                           b.reshape(positions, join(pick(given, lines),
                                                     Shape{1, given[axis]})));
      totals = replace(combine(combiner, same), {nothing});
    }
    return {b.apply(combiner, op.getInput(), totals)};
  }

private:
  /// Where update `k` of a line goes, at `[line..., k, 0]`. Lines with the same
  /// positions, as a cache's heads have, count as one.
  Value getPositions() {
    Shape shape = join(pick(given, lines), Shape{given[axis], 1});
    Source source{op.getPositions(),
                  SmallVector<AffineExpr>(given.size(), b.getConstant(0))};
    for (auto [from, dim] :
         llvm::zip(join(lines, Axes{axis}), b.getDims(shape.size()))) {
      source.index[from] = dim;
    }
    return b.position(b.remap(shape, source), whole[axis] + 1);
  }

  /// Whether it goes to place `n`, at `[line..., k, n]`.
  Value findHits() {
    Value positions = getPositions();
    return b.apply(Fn::Eq, positions, b.iota(whole[axis], b.getI32()));
  }

  /// Where the element at `index` finds its own in a tensor like the hits.
  SmallVector<AffineExpr> locate(ArrayRef<AffineExpr> index,
                                 AffineExpr update) {
    SmallVector<AffineExpr> place;
    for (int64_t line : lines) {
      // Even the elements past the last line look something up.
      place.push_back(given[line] < whole[line] ? index[line] % given[line]
                                                : index[line]);
    }
    place.append({update, index[axis]});
    return place;
  }

  /// The updates may cover only a corner of the other axes.
  void requireCovered(Guard &guard, ArrayRef<AffineExpr> index) const {
    for (int64_t other : getOtherAxes(whole.size(), axis)) {
      guard.requireWithin(index[other], whole[other], 0, given[other]);
    }
  }

  /// Each element reads the last update that names it, counted from 1.
  Value replace(Value updates, const Source &otherwise) {
    Value ordinals =
        b.apply(Fn::Add, b.iota({given[axis], 1}, b.getI32()), 1.0);
    Value writers =
        b.reduce(Fn::Maximum, b.apply(Fn::Where, findHits(), ordinals, 0.0),
                 lines.size());
    SmallVector<AffineExpr> d = b.getDims(whole.size());
    Source update{updates, d};
    update.index[axis] = b.getSymbol(0) - 1;
    update.guard.requireNonNegative(update.index[axis]);
    requireCovered(update.guard, d);
    return b.remap(whole, {update, otherwise},
                   Lookup{writers, locate(d, b.getConstant(0)), given[axis]});
  }

  /// For each place that `hits` has, combines the updates that hit it. They are
  /// stacked along a new first axis.
  Value combine(Fn combiner, Value hits) {
    Shape shape = join(Shape{given[axis]}, given);
    shape[axis + 1] = getShape(hits).back();
    SmallVector<AffineExpr> d = b.getDims(shape.size());
    Source update{op.getUpdates(), llvm::to_vector(ArrayRef(d).drop_front())};
    hits = b.remap(shape, Source{hits, locate(update.index, d[0])});
    update.index[axis] = d[0];
    Value nothing = buildIdentity(b, combiner, getElementType(op));
    Value terms = b.apply(Fn::Where, hits, b.remap(shape, update), nothing);
    return b.reshape(b.reduce(combiner, terms, 0),
                     ArrayRef(shape).drop_front());
  }

  GraphBuilder &b;
  ScatterOp op;
  int64_t axis;
  ArrayRef<int64_t> whole;
  ArrayRef<int64_t> given;
  /// The other axes along which the positions vary.
  Axes lines;
};

Values expand(GraphBuilder &b, ScatterOp op) {
  return ScatterExpander(b, op).expand();
}

struct ExpandSequential final : impl::ExpandSequentialBase<ExpandSequential> {
  void runOnOperation() override {
    for (func::FuncOp program : getPrograms(getOperation())) {
      for (Operation *op : getOpsInOrder(program)) {
        TypeSwitch<Operation *>(op).Case<ScanOp, ScatterOp, SortOp>(
            [](auto known) {
              // The CPU computes f64, and is faster with the ops as they are.
              if (known->hasAttr(kShouldHoistAttr) ||
                  getElementType(known.getInput()).isF64()) {
                return;
              }
              GraphBuilder b(known);
              if (Values expanded = expand(b, known); !expanded.empty()) {
                known->replaceAllUsesWith(expanded);
              }
            });
      }
      eraseUnusedOps(program);
    }
  }
};

} // namespace
} // namespace mlir::tt
