#include "compiler/Import/StableHLO/Body.h"
#include "compiler/Import/StableHLO/Pattern.h"

namespace mlir::tt::stablehlo {

bool countsAlong(Value value, int64_t axis) {
  return Placed::asRoot(value).getCountedAxis() == axis;
}

Values sortByKey(TTIRBuilder &b, Value key, ValueRange operands, int64_t axis,
                 bool descending, int64_t count) {
  Shape shape(getShape(key));
  shape[axis] = count;
  auto type = RankedTensorType::get(shape, getElementType(key));
  SmallVector<Type> types{type, type.clone(b.getI32())};
  Values ranked =
      count == getShape(key)[axis]
          ? b.emitAll(
                "sort", types, key,
                {b.integer("dim", axis), b.flag("descending", descending)})
          : b.emitAll("topk", types, key,
                      {b.integer("k", count), b.integer("dim", axis),
                       b.flag("largest", descending), b.flag("sorted", true)});
  return llvm::map_to_vector<2>(operands, [&](Value operand) {
    return operand == key ? ranked[0]
           : countsAlong(operand, axis)
               ? b.cast(ranked[1], getElementType(operand))
               : b.take(operand, ranked[1], axis);
  });
}

/// Batcher's bitonic network, as a loop whose every step compares each element
/// with one partner. All steps order the same way, so the length may be any.
static Values sortByNetwork(TTIRBuilder &b, Op op, const Body &comparator,
                            int64_t axis) {
  ArrayRef<int64_t> shape = getShape(op[0]);
  Shape masks;
  for (int64_t block = 2; block < 2 * shape[axis]; block *= 2) {
    masks.push_back(block - 1);
    for (int64_t distance = block / 4; distance > 0; distance /= 2) {
      masks.push_back(distance);
    }
  }
  auto precedes = [&](ValueRange p, ValueRange q) {
    Values arguments;
    for (auto [first, second] : llvm::zip(p.drop_back(), q)) {
      arguments.append({first, second});
    }
    return b(comparator.apply(b, arguments)[0]);
  };
  // The state is the step, the operands, and where each element began.
  Values state{b.zeros(1, b.getI32())};
  llvm::append_range(state, op->getOperands());
  state.push_back(b.count(shape, axis, b.getI32()));
  state = b.loop(
      state, [&](ValueRange now) -> Value { return b(now[0]) < masks.size(); },
      [&](ValueRange now) {
        Value mask =
            b.take(b.constant(masks.size(), b.getI32(), masks), now[0], 0);
        Formula own = b(b.count(shape, axis, b.getI32()));
        Formula partner = own ^ mask;
        Values others, earlier, later;
        for (Value value : now.drop_front()) {
          others.push_back(b.take(value, partner, axis));
          earlier.push_back(b(value).unless(partner < own, others.back()));
          later.push_back(b(value).unless(partner > own, others.back()));
        }
        Formula swaps =
            partner < shape[axis] &&
            (precedes(later, earlier) ||
             (!precedes(earlier, later) && b(later.back()) < earlier.back()));
        Values next{b(now[0]) + 1};
        for (auto [value, other] : llvm::zip(now.drop_front(), others)) {
          next.push_back(b(value).unless(swaps, other));
        }
        return next;
      });
  return Values(ArrayRef(state).drop_front().drop_back());
}

static Lowered lowerSort(TTIRBuilder &b, Op op) {
  SmallVector<Type> types;
  Values doubled;
  for (Value operand : op->getOperands()) {
    types.append(2, getElementType(operand));
    doubled.append(2, operand);
  }
  FailureOr<Body> body = Body::read(op, 0, types, b.getI1());
  FailureOr<int64_t> axis = ttir::checkAxis(
      op, op->hasAttr("dimension") ? op.getInteger("dimension") : -1,
      getRank(op[0]));
  if (failed(body) || failed(axis) ||
      failed(checkSameShape(op, op->getOperands()))) {
    return failure();
  }
  int64_t length = getShape(op[0])[*axis];
  if (length == 1) {
    return Values(op->getOperands());
  }
  // Most comparators compare one function of each side's elements.
  Operation *last = body->getResult(0).getDefiningOp();
  if (last && last->getParentOp() == op && Op(last).getName() == "compare") {
    Op comparison(last);
    StringRef direction = comparison.getText("comparison_direction");
    std::optional<unsigned> side = body->findSide(comparison[0]);
    if ((direction == "LT" || direction == "GT") && side &&
        body->spell(comparison[0], /*partner=*/1) ==
            body->spell(comparison[1])) {
      Formula key = b(body->evaluate(b, doubled, comparison[0]));
      if (comparison.getText("compare_type") == "TOTALORDER" &&
          key.getType().isFloat()) {
        key = getTotalOrderKey(key);
      }
      return sortByKey(b, key, op->getOperands(), *axis,
                       (direction == "GT") == (*side == 0), length);
    }
  }
  return sortByNetwork(b, op, *body, *axis);
}

Lowered lowerTopK(TTIRBuilder &b, Op op, int64_t k, bool largest) {
  if (op->getNumOperands() != 1 || getRank(op[0]) == 0 || k < 0 ||
      k > getShape(op[0]).back()) {
    return op->emitOpError("needs one operand whose last axis has at least ")
           << k << " elements";
  }
  int64_t axis = getRank(op[0]) - 1;
  // XLA puts -0 below 0, and a NaN at the end that its sign says.
  Formula x = b(op[0]);
  Value key = x.getType().isFloat() ? getTotalOrderKey(x) : x;
  return sortByKey(b, key, {op[0], b.count(getShape(x), axis, b.getI32())},
                   axis, largest, k);
}

void addSortRules(Rules &rules) {
  rules["chlo.top_k"] = [](TTIRBuilder &b, Op op) {
    return lowerTopK(b, op, op.getInteger("k"), /*largest=*/true);
  };
  rules["sort"] = lowerSort;
}

} // namespace mlir::tt::stablehlo
