#include "compiler/Import/StableHLO/Pattern.h"

#include "compiler/Dialect/TTIR/TTIRDialect.h"

namespace mlir::tt::stablehlo {

static Axes getLongAxes(Value value) {
  return llvm::filter_to_vector(
      getOtherAxes(getRank(value), {}),
      [&](int64_t axis) { return getShape(value)[axis] != 1; });
}

/// An operand that broadcasts to `result`.
static Placed placeOperand(const Placed &result, Value operand) {
  Placed placed{operand, Axes(getRank(operand), -1)};
  for (int64_t axis : getLongAxes(operand)) {
    placed.axes[axis] = result.axes.end()[axis - getRank(operand)];
  }
  return placed;
}

Placed Placed::asRoot(Value value) {
  return placeOperand({value, getOtherAxes(getRank(value), {})}, value);
}

Operation *Placed::getOp(StringRef name) const {
  Operation *op = value.getDefiningOp();
  return op && ttir::isTTIR(op) && op->getName().stripDialect() == name
             ? op
             : nullptr;
}

/// One step of `peel`.
static std::optional<Placed> peelOne(const Placed &place, bool mayRound) {
  Operation *op = place.value.getDefiningOp();
  if (!op || op->getNumOperands() != 1) {
    return std::nullopt;
  }
  Value input = op->getOperand(0);
  Type from = getElementType(input);
  Type to = getElementType(place.value);
  if (place.getOp("typecast")) {
    return from.isFloat() && to.isFloat() && (mayRound || isWidening(from, to))
               ? std::optional(placeOperand(place, input))
               : std::nullopt;
  }
  if (from != to) {
    return std::nullopt;
  }
  Placed inner{input, Axes(getRank(input), -1)};
  if (place.getOp("broadcast")) {
    return placeOperand(place, input);
  }
  if (place.getOp("permute")) {
    for (auto [source, axis] :
         llvm::zip(getIntegers(op->getAttr("permutation")), place.axes)) {
      inner.axes[wrapAxis(source, getRank(input))] = axis;
    }
    return inner;
  }
  Axes before = getLongAxes(input);
  Axes after = getLongAxes(place.value);
  if (!place.getOp("reshape") ||
      pick(getShape(input), before) != pick(getShape(place.value), after)) {
    return std::nullopt;
  }
  for (auto [source, axis] : llvm::zip(before, after)) {
    inner.axes[source] = place.axes[axis];
  }
  return inner;
}

Placed Placed::peel(SmallVectorImpl<Operation *> *passed) const {
  Placed place = *this;
  while (std::optional<Placed> inner = peelOne(place, passed != nullptr)) {
    if (passed) {
      passed->push_back(place.value.getDefiningOp());
    }
    place = *inner;
  }
  return place;
}

std::optional<int64_t> Placed::getCountedAxis() const {
  Placed place = peel();
  Operation *op = place.getOp("arange");
  auto read = [&](StringRef name) { return getIntegers(op->getAttr(name))[0]; };
  if (!op || read("start") != 0 || read("step") != 1 ||
      !(getElementType(value).isInteger(32) ||
        getElementType(value).isInteger(64))) {
    return std::nullopt;
  }
  return place.axes[wrapAxis(read("arange_dimension"), place.axes.size())];
}

Value Placed::build(TTIRBuilder &b, ArrayRef<int64_t> shape) const {
  Axes kept = getLongAxes(value);
  if (axes.size() == shape.size() && pick(axes, kept) == kept) {
    return b.broadcast(value, shape);
  }
  return b.spread(b.reshape(value, pick(getShape(value), kept)),
                  pick(axes, kept), shape);
}

bool Match::mayReplace(Operation *root) const {
  auto isPart = [&](Operation *op) {
    return op == root || llvm::is_contained(ops, op);
  };
  return llvm::all_of(ops, [&](Operation *op) {
    Type type = getElementType(op->getResult(0));
    bool isCoarser = op->getName().stripDialect() == "typecast" &&
                     !isWidening(getElementType(op->getOperand(0)), type) &&
                     !isWidening(getElementType(root->getResult(0)), type);
    return op == root || (!isCoarser && llvm::all_of(op->getUsers(), isPart));
  });
}

Pattern::Pattern(double number)
    : Pattern(Test([=](const Placed &place, Match &) {
        TypedAttr element = findSplat(place.value);
        Builder builder(place.value.getContext());
        return element && element == castScalar(builder.getF64FloatAttr(number),
                                                element.getType());
      })) {}

Pattern Pattern::tensor(StringRef name) {
  return Pattern(Test([=](const Placed &place, Match &match) {
    Placed inner = place.peel();
    return match.tensors.emplace(name, inner).first->second == inner;
  }));
}

Pattern Pattern::number(StringRef name) {
  return Pattern(Test([=](const Placed &place, Match &match) {
    TypedAttr element = findSplat(place.value);
    return element && match.numbers.emplace(name, getNumber(element)).second;
  }));
}

/// Finds the op that gives a place, which then is that op's result.
static Operation *enter(Placed &place, StringRef name, Match &match) {
  place = place.peel(&match.ops);
  Operation *op = place.getOp(name);
  match.ops.push_back(op);
  return op;
}

Pattern Pattern::resultOf(StringRef op, StringRef name) {
  return Pattern(Test([=](Placed place, Match &match) {
    return enter(place, op, match) && match.tensors.emplace(name, place).second;
  }));
}

Pattern Pattern::op(StringRef name, std::vector<Pattern> operands) {
  auto inOrder = [=](std::vector<Pattern> parts) {
    return Pattern(Test([=](Placed place, Match &match) {
      Operation *op = enter(place, name, match);
      return op && llvm::all_of_zip(op->getOperands(), parts,
                                    [&](Value operand, const Pattern &part) {
                                      return part(placeOperand(place, operand),
                                                  match);
                                    });
    }));
  };
  return llvm::is_contained({"add", "bitwise_and", "maximum", "multiply"}, name)
             ? inOrder(operands) | inOrder({operands[1], operands[0]})
             : inOrder(operands);
}

Pattern Pattern::reduction(StringRef name, Pattern input) {
  return Pattern(Test([=](Placed place, Match &match) {
    Operation *op = enter(place, name, match);
    if (!op || !ttir::isSet(op, "keep_dim") ||
        ttir::getReducedAxes(op).size() != 1) {
      return false;
    }
    int64_t reduced = ttir::getReducedAxes(op).front();
    place.value = op->getOperand(0);
    // The root has an axis of that length, along which the result is repeated.
    for (int64_t axis : getOtherAxes(match.shape.size(), place.axes)) {
      if (match.shape[axis] == getShape(place.value)[reduced] &&
          match.axis.value_or(axis) == axis) {
        place.axes[reduced] = *(match.axis = axis);
        return input(place, match);
      }
    }
    return false;
  }));
}

Pattern Pattern::mean(const Pattern &input) {
  auto length = [](bool isInverse) {
    return Pattern(Test([=](const Placed &place, Match &match) {
      double count = match.axis ? match.shape[*match.axis] : 0;
      TypedAttr element = findSplat(place.value);
      return count != 0 && element &&
             (isInverse ? Pattern(1 / count)(place, match)
                        : getNumber(element) == count);
    }));
  };
  return reduction("sum", input) / length(false) |
         reduction("sum", input) * length(true);
}

Pattern operator|(Pattern first, Pattern second) {
  return Pattern(Pattern::Test([=](const Placed &place, Match &match) {
    Match before = match;
    return first(place, match) || second(place, match = before);
  }));
}

std::optional<Match> Pattern::match(Value root) const {
  return match(Placed::asRoot(root), getShape(root));
}

std::optional<Match> Pattern::match(const Placed &place,
                                    ArrayRef<int64_t> shape) const {
  Match found{shape};
  return (*this)(place, found) ? std::optional(found) : std::nullopt;
}

Pattern operator+(Pattern x, Pattern y) { return Pattern::op("add", {x, y}); }
Pattern operator-(Pattern x, Pattern y) {
  return Pattern::op("subtract", {x, y});
}
Pattern operator*(Pattern x, Pattern y) {
  return Pattern::op("multiply", {x, y});
}
Pattern operator/(Pattern x, Pattern y) { return Pattern::op("div", {x, y}); }

} // namespace mlir::tt::stablehlo
