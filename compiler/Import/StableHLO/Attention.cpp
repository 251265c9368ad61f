// Attention is a product of a softmax of a product, whose axes may be in any
// order. Here each axis is known by the softmax's that it lines up with.

#include "compiler/Import/StableHLO/Pattern.h"

#include <cmath>

namespace mlir::tt::stablehlo {
namespace {

/// A mask's logit must be this low for its key to get no weight at all.
constexpr double kHighestFill = -1e9;

/// An operand of a `dot_general`. Axes of length 1 are left out.
struct Factor {
  Factor(Operation *product, unsigned side) : value(product->getOperand(side)) {
    std::string suffix = side == 0 ? "lhs" : "rhs";
    Axes allBatch = getIntegers(product->getAttr("batch_dims_" + suffix));
    Axes allDepth = getIntegers(product->getAttr("contract_dims_" + suffix));
    auto keepLong = [&](ArrayRef<int64_t> axes) {
      return llvm::filter_to_vector(
          axes, [&](int64_t axis) { return getShape(value)[axis] != 1; });
    };
    batch = keepLong(allBatch);
    depth = keepLong(allDepth);
    free = keepLong(getOtherAxes(getRank(value), join(allBatch, allDepth)));
  }

  Value value;
  Axes batch, depth, free;
};

/// Puts the long axes in `order`, and then merges them to `shape`.
Value arrange(TTIRBuilder &b, Value x, ArrayRef<int64_t> order,
              ArrayRef<int64_t> shape) {
  Axes all = getOtherAxes(getRank(x), {});
  // The axes of length 1 stay where they are.
  for (auto [slot, axis] : llvm::zip(
           getOtherAxes(all.size(), getOtherAxes(all.size(), order)), order)) {
    all[slot] = axis;
  }
  return b.reshape(b.permute(x, all), shape);
}

/// For each of `wanted`, the entry of `axes` whose label it is.
Axes select(ArrayRef<int64_t> axes, ArrayRef<int64_t> labels,
            ArrayRef<int64_t> wanted) {
  return llvm::map_to_vector(wanted, [&](int64_t label) {
    return axes[llvm::find(labels, label) - labels.begin()];
  });
}

Pattern getLogitsPattern() {
  Pattern scores = Pattern::resultOf("dot_general", "scores");
  Pattern scaled = scores * Pattern::number("scale") |
                   scores / Pattern::number("divisor") | scores;
  return Pattern::op("where", {Pattern::tensor("mask"), scaled,
                               Pattern::number("fill")}) |
         scaled + Pattern::tensor("bias") | scaled;
}

/// Whether a query sees just the keys up to its own place.
bool isCausal(const Placed &mask, ArrayRef<int64_t> shape, int64_t token,
              int64_t key) {
  Pattern row = Pattern::tensor("row");
  Pattern sees = Pattern::op("ge", {row + 0 | row, Pattern::tensor("column")});
  sees = Pattern::op("where", {sees, 1, 0}) | sees;
  std::optional<Match> match =
      (Pattern::op("bitwise_and", {sees, 1}) | sees).match(mask, shape);
  return match && shape[token] == shape[key] &&
         match->tensors.at("row").getCountedAxis() == token &&
         match->tensors.at("column").getCountedAxis() == key;
}

class Attention {
public:
  Attention(Operation *product, unsigned side)
      : b(product), product(product), side(side), weights(product, side),
        values(product, 1 - side) {}

  Value recognize() { return findOps() && findAxes() ? build() : Value(); }

private:
  bool findOps() {
    SmallVector<Operation *> ops;
    placed = Placed::asRoot(weights.value).peel(&ops);
    Operation *softmax = placed.getOp("softmax");
    static const Pattern kLogits = getLogitsPattern();
    std::optional<Match> found =
        softmax ? kLogits.match(softmax->getOperand(0)) : std::nullopt;
    if (!found) {
      return false;
    }
    match = *found;
    match.ops.append(ops);
    match.ops.push_back(softmax);
    key = wrapAxis(getIntegers(softmax->getAttr("dimension"))[0],
                   match.shape.size());
    int64_t count = countElements(match.shape);
    return match.mayReplace(product) &&
           getNumber("fill", -HUGE_VAL) <= kHighestFill &&
           countElements(getShape(weights.value)) == count &&
           countElements(getShape(match.tensors.at("scores").value)) == count &&
           getElementType(weights.value) == getElementType(values.value);
  }

  double getNumber(StringRef name, double usual) const {
    return match.numbers.contains(name) ? match.numbers.at(name) : usual;
  }

  /// The softmax's axes for some of the weights'.
  Axes label(ArrayRef<int64_t> axes) const {
    return select(getOtherAxes(placed.axes.size(), {}), placed.axes, axes);
  }

  bool findAxes() {
    const Placed &scores = match.tensors.at("scores");
    queries.emplace(scores.value.getDefiningOp(), 0);
    keys.emplace(scores.value.getDefiningOp(), 1);
    Axes labels = scores.axes;
    llvm::erase(labels, -1);
    ArrayRef<int64_t> rest = labels;
    scoreBatch.assign(rest.take_front(keys->batch.size()));
    rest = rest.drop_front(scoreBatch.size());
    if (rest.empty()) {
      return false;
    }
    if (queries->free.size() == 1 && rest.front() == key) {
      std::swap(queries, keys);
      rows.assign(rest.drop_front());
    } else {
      rows.assign(rest.drop_back());
    }
    batch = label(weights.batch);
    return keys->free.size() == 1 && !llvm::is_contained(rows, key) &&
           label(weights.depth) == Axes{key} &&
           std::ranges::is_permutation(batch, scoreBatch) &&
           getElementType(keys->value).isFloat();
  }

  /// A mask or a bias in the four axes of the attention's logits.
  Value arrangeLikeLogits(const Placed &tensor) {
    Shape shape(match.shape);
    auto varies = [&](int64_t axis) {
      return llvm::is_contained(tensor.axes, axis);
    };
    for (ArrayRef<int64_t> group : groups) {
      for (int64_t axis : group) {
        shape[axis] = llvm::any_of(group, varies) ? shape[axis] : 1;
      }
    }
    return arrange(b, tensor.build(b, shape),
                   join(groups[0], groups[1], groups[2], groups[3]),
                   llvm::map_to_vector(groups, [&](ArrayRef<int64_t> group) {
                     return countElements(pick(shape, group));
                   }));
  }

  Value build() {
    // The longest axis of the queries is their tokens. Any others are heads
    // that share a key.
    Axes order = rows;
    llvm::sort(order, [&](int64_t p, int64_t q) {
      return std::tuple(isMasked(p), match.shape[p], p) <
             std::tuple(isMasked(q), match.shape[q], q);
    });
    size_t outer = batch.size() > 1 ? 1 : 0;
    size_t tokens = order.empty() ? 0 : 1;
    groups = {Axes(ArrayRef(batch).take_front(outer)),
              join(ArrayRef(batch).drop_front(outer),
                   ArrayRef(order).drop_back(tokens)),
              Axes(ArrayRef(order).take_back(tokens)), Axes{key}};
    auto length = [&](ArrayRef<int64_t> axes) {
      return countElements(pick(match.shape, axes));
    };
    auto operand = [&](const Factor &x, ArrayRef<int64_t> axes, int64_t heads,
                       int64_t count) {
      int64_t users = length(groups[0]);
      return arrange(
          b, x.value, axes,
          {users, heads, count,
           countElements(getShape(x.value)) / (users * heads * count)});
    };
    int64_t keyHeads = length(ArrayRef(batch).drop_front(outer));
    Values operands{
        operand(*queries,
                join(select(queries->batch, scoreBatch, batch),
                     select(queries->free, rows, order), queries->depth),
                length(groups[1]), length(groups[2])),
        operand(*keys,
                join(select(keys->batch, scoreBatch, batch), keys->free,
                     keys->depth),
                keyHeads, length(key)),
        operand(values, join(values.batch, values.depth, values.free), keyHeads,
                length(key))};
    Value result = attend(operands);

    // The product has its batch, and then the free axes of each side.
    Shape depth = pick(getShape(values.value), values.free);
    Axes labels = join(batch, order);
    result = b.reshape(result, join(pick(match.shape, labels), depth));
    Axes all = getOtherAxes(getRank(result), {});
    Axes own = select(all, labels, label(weights.free));
    ArrayRef<int64_t> others = ArrayRef(all).drop_front(labels.size());
    return arrange(b, result,
                   join(ArrayRef(all).take_front(batch.size()),
                        side == 0 ? join(own, others) : join(others, own)),
                   getShape(product->getResult(0)));
  }

  bool isMasked(int64_t axis) const {
    return match.tensors.contains("mask") &&
           llvm::is_contained(match.tensors.at("mask").axes, axis);
  }

  /// TTIR's attention gives zeros for a query that sees no key. A softmax gives
  /// equal weights if the mask's logit is finite, and otherwise NaN.
  Value attend(Values operands) {
    bool hasMask = match.tensors.contains("mask");
    bool causal =
        hasMask && !groups[2].empty() &&
        isCausal(match.tensors.at("mask"), match.shape, groups[2][0], key);
    Value isLost;
    if (match.tensors.contains("bias")) {
      operands.push_back(arrangeLikeLogits(match.tensors.at("bias")));
      isLost = b(b.reduce(Fn::Maximum, operands[3], 3)).equals(-HUGE_VAL);
    } else if (hasMask && !causal) {
      operands.push_back(arrangeLikeLogits(match.tensors.at("mask")));
      isLost = !b(b.reduce(Fn::Maximum, operands[3], 3));
      if (std::isfinite(match.numbers.at("fill"))) {
        operands[0] = b(operands[0]).unless(isLost, 0);
        operands[3] = b(operands[3]) || std::exchange(isLost, {});
      }
    }
    Shape shape(getShape(operands[0]));
    shape[3] = getShape(operands[2])[3];
    Value result = b.emit(
        "scaled_dot_product_attention",
        RankedTensorType::get(shape, getElementType(product->getResult(0))),
        operands,
        {b.present({1, 1, 1, operands.size() == 4, 0}),
         b.flag("is_causal", causal),
         b.number("scale", getNumber("scale", 1) / getNumber("divisor", 1))});
    return isLost ? b(result).unless(isLost, NAN) : result;
  }

  TTIRBuilder b;
  Operation *product;
  /// Which operand of the product the softmax is.
  unsigned side;
  Factor weights;
  Factor values;
  std::optional<Factor> queries;
  std::optional<Factor> keys;
  /// The softmax, as seen from the weights.
  Placed placed;
  Match match;
  // Axes of the softmax: the keys', the batch in the order of each product, the
  // queries' own, and those that make each of the attention's four.
  int64_t key = 0;
  Axes batch, scoreBatch, rows;
  std::array<Axes, 4> groups;
};

} // namespace

Value recognizeAttention(Operation *product) {
  if (product->getName().stripDialect() != "dot_general") {
    return {};
  }
  Value result = Attention(product, 0).recognize();
  return result ? result : Attention(product, 1).recognize();
}

} // namespace mlir::tt::stablehlo
