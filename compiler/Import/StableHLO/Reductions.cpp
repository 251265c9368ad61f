// A body that TTIR has a reduction for becomes that. Any other is applied to
// neighbouring elements in a tree, which keeps their order as the specification
// asks.

#include "compiler/Dialect/TTIR/Windows.h"
#include "compiler/Import/StableHLO/Body.h"

namespace mlir::tt::stablehlo {

using Combine = function_ref<Values(ValueRange left, ValueRange right)>;

/// Combines the tensors' first axis away.
static Values fold(TTIRBuilder &b, Values values, Combine combine) {
  auto pickEach = [&](int64_t begin, int64_t count) {
    return llvm::map_to_vector<2>(values, [&](Value value) {
      return b.pickEvery(value, 0, begin, count, /*step=*/2);
    });
  };
  for (int64_t length = getShape(values[0])[0]; length > 1;
       length = (length + 1) / 2) {
    Values left = pickEach(0, length / 2);
    Values next = combine(left, pickEach(1, length / 2));
    if (length % 2 != 0) {
      for (auto [value, last] : llvm::zip(next, pickEach(length - 1, 1))) {
        value = b.concat({value, last}, 0);
      }
    }
    values = next;
  }
  for (Value &value : values) {
    value = b.reshape(value, getShape(value).drop_front());
  }
  return values;
}

/// The index that a body like that of JAX's or PyTorch's `argmax` finds: of the
/// greatest element for `Maximum`.
static std::optional<Fn> findArgExtreme(const Body &body) {
  for (auto [fn, strict, weak] : {std::tuple(Fn::Maximum, "GT", "GE"),
                                  std::tuple(Fn::Minimum, "LT", "LE")}) {
    std::string wins = "or(" + std::string(strict) + "(0,2),NE(0,0))";
    std::string holds = std::string(weak) + "(0,2)";
    std::pair given(body.spell(body.getResult(0)),
                    body.spell(body.getResult(1)));
    if (given ==
            std::pair("select(" + wins + ",0,2)",
                      "select(or(" + wins + ",and(EQ(0,2),LT(1,3))),1,3)") ||
        given == std::pair("select(" + holds + ",0,2)",
                           "select(EQ(0,2),minimum(1,3),select(" + holds +
                               ",1,3))")) {
      return fn;
    }
  }
  return std::nullopt;
}

namespace {

/// The operands and the body of a `reduce` or a `reduce_window`.
struct Reduction {
  static FailureOr<Reduction> read(TTIRBuilder &b, Op op) {
    unsigned count = op->getNumOperands() / 2;
    if (op->getNumOperands() % 2 != 0) {
      return op->emitOpError("needs an initial value for each input");
    }
    FailureOr<Body> body = Body::readCombiner(op, 0, count);
    if (failed(body) ||
        failed(checkSameShape(op, op->getOperands().take_front(count)))) {
      return failure();
    }
    Reduction reduction{b, *body};
    for (unsigned i = 0; i < count; ++i) {
      if (failed(ttir::checkRank(op, op[count + i], "initial value", 0))) {
        return failure();
      }
      reduction.inputs.push_back(b.cast(op[i], body->getResultType(i)));
      reduction.inits.push_back(b.cast(op[count + i], body->getResultType(i)));
    }
    return reduction;
  }

  bool isPlain() const {
    return llvm::all_of(llvm::seq(inputs.size()),
                        [&](size_t i) { return body.findCombiner(i); });
  }

  bool startsAtIdentity() const {
    return isPlain() && llvm::all_of(llvm::seq(inputs.size()), [&](size_t i) {
             return isIdentity(*body.findCombiner(i), inits[i]);
           });
  }

  Values getInits(ArrayRef<int64_t> shape) const {
    return llvm::map_to_vector<2>(
        inits, [&](Value init) { return b.broadcast(init, shape); });
  }

  Values addInits(const Values &totals) const {
    return startsAtIdentity()
               ? totals
               : body.apply(b, getInits(getShape(totals[0])), totals);
  }

  /// Reduces tensors that are like the inputs, but for their shape.
  Values reduce(Values values, ArrayRef<int64_t> axes) const {
    ArrayRef<int64_t> from = getShape(values[0]);
    Shape shape = inferReduction(from, axes, /*keepAxes=*/false);
    int64_t terms = countElements(pick(from, axes));
    if (terms == 0) {
      return getInits(shape);
    }
    if (isPlain()) {
      for (auto [i, value] : llvm::enumerate(values)) {
        value = b.reshape(b.reduce(*body.findCombiner(i), value, axes), shape);
      }
      return addInits(values);
    }
    for (Value &value : values) {
      value = b.reshape(
          b.permute(value, join(axes, getOtherAxes(from.size(), axes))),
          join(Shape{terms}, shape));
    }
    return addInits(fold(b, values, [&](ValueRange left, ValueRange right) {
      return body.apply(b, left, right);
    }));
  }

  TTIRBuilder &b;
  Body body;
  Values inputs = {};
  Values inits = {};
};

} // namespace

static Values lowerArgExtreme(TTIRBuilder &b, Op op, Fn fn, int64_t axis) {
  Formula x = b(op[0]);
  // Both reverse the order, and leave a NaN as it is.
  Formula key = fn == Fn::Maximum       ? x
                : x.getType().isFloat() ? -x
                                        : x.apply(Fn::BitwiseNot);
  return {b.reshape(b.reduce(fn, x, axis), op.getType().getShape()),
          b.cast(b.emit("argmax", op.getType(1).clone(b.getI32()), Value(key),
                        b.list("dim_arg", axis)),
                 op.getType(1).getElementType())};
}

static Lowered lowerReduce(TTIRBuilder &b, Op op) {
  FailureOr<Reduction> reduction = Reduction::read(b, op);
  Axes axes = op.getList("dimensions");
  llvm::sort(axes);
  if (failed(reduction) ||
      failed(ttir::checkResult(
          op, inferReduction(getShape(op[0]), axes, /*keepAxes=*/false)))) {
    return failure();
  }
  if (op->getNumResults() == 2 && axes.size() == 1 && !isEmpty(op[0]) &&
      countsAlong(op[1], axes[0]) && isIdentity(Fn::Add, op[3])) {
    if (std::optional<Fn> fn = findArgExtreme(reduction->body);
        fn && isIdentity(*fn, op[2])) {
      return lowerArgExtreme(b, op, *fn, axes[0]);
    }
  }
  return reduction->reduce(reduction->inputs, axes);
}

static ttir::Window readWindow(Op op) {
  ttir::Window window(getRank(op[0]));
  auto read = [&](StringRef name, int64_t ttir::WindowAxis::*field) {
    for (auto [axis, value] : llvm::zip(window, op.getList(name))) {
      axis.*field = value;
    }
  };
  read("window_dimensions", &ttir::WindowAxis::size);
  read("window_strides", &ttir::WindowAxis::stride);
  read("window_dilations", &ttir::WindowAxis::dilation);
  read("base_dilations", &ttir::WindowAxis::inputDilation);
  Shape padding = op.getList("padding");
  for (auto [i, axis] : llvm::enumerate(window)) {
    axis.inputLength = getShape(op[0])[i];
    axis.low = padding[2 * i];
    axis.high = padding[2 * i + 1];
  }
  return window;
}

/// The axis along which each window covers all from one end to its own place.
static std::optional<int64_t> findRunningAxis(const ttir::Window &window) {
  std::optional<int64_t> found;
  for (auto [i, axis] : llvm::enumerate(window)) {
    if (axis.stride != 1 || axis.dilation != 1 || axis.inputDilation != 1 ||
        axis.low + axis.high != axis.size - 1 || axis.low * axis.high != 0 ||
        (axis.size != 1 && (found || axis.size != axis.inputLength))) {
      return std::nullopt;
    }
    found = axis.size != 1 ? i : found;
  }
  return found;
}

/// After each step, an element has combined twice as many as before.
static Values runAlong(const Reduction &reduction, int64_t axis,
                       bool isBackward) {
  TTIRBuilder &b = reduction.b;
  Values values = reduction.inputs;
  ArrayRef<int64_t> shape = getShape(values[0]);
  if (values.size() == 1 && reduction.body.findCombiner(0) == Fn::Add) {
    auto turn = [&](Value x) {
      return isBackward ? b.emit("reverse", x, b.list("dimensions", axis)) : x;
    };
    return {turn(b.emit("cumsum", turn(values[0]), b.integer("dim", axis)))};
  }
  for (int64_t reach = 1; reach < shape[axis]; reach *= 2) {
    Values moved;
    for (auto [value, init] : llvm::zip(values, reduction.inits)) {
      Source source{value, b.getDims(shape.size())};
      AffineExpr &position = source.index[axis];
      position = position + (isBackward ? reach : -reach);
      source.guard.requireNonNegative(isBackward ? shape[axis] - 1 - position
                                                 : position);
      moved.push_back(b.remap(shape, {source, {init}}));
    }
    values = isBackward ? reduction.body.apply(b, values, moved)
                        : reduction.body.apply(b, moved, values);
  }
  return reduction.addInits(values);
}

static Lowered lowerReduceWindow(TTIRBuilder &b, Op op) {
  FailureOr<Reduction> reduction = Reduction::read(b, op);
  ttir::Window window = readWindow(op);
  if (failed(reduction) ||
      failed(ttir::checkResult(op, ttir::getOutputShape(window)))) {
    return failure();
  }
  bool isNeutral = reduction->startsAtIdentity();
  if (std::optional<int64_t> axis = findRunningAxis(window);
      axis && (isNeutral || !reduction->isPlain())) {
    return runAlong(*reduction, *axis, window[*axis].low == 0);
  }
  std::optional<Fn> fn = reduction->body.findCombiner(0);
  if (isNeutral && op->getNumResults() == 1 && !window.empty() &&
      !isEmpty(op[0]) && (fn == Fn::Add || fn == Fn::Maximum)) {
    SmallVector<NamedAttribute> attributes{
        b.text("pooling_method", fn == Fn::Add ? "Sum" : "Max")};
    for (StringRef name : {"window_dimensions", "window_strides",
                           "base_dilations", "window_dilations", "padding"}) {
      attributes.push_back(b.list(name, op.getList(name)));
    }
    return one(b.emit("pooling", op.getType(), reduction->inputs, attributes));
  }
  Values taps;
  for (auto [input, init] : llvm::zip(reduction->inputs, reduction->inits)) {
    taps.push_back(ttir::stackTaps(b, input, window, init));
  }
  return reduction->reduce(taps, 0);
}

/// Folds values of which only some count. The last tensor says which.
static Values foldSome(TTIRBuilder &b, Values values, Combine combine) {
  return fold(b, std::move(values), [&](ValueRange left, ValueRange right) {
    Values both = combine(left.drop_back(), right.drop_back());
    for (auto [value, first, second] : llvm::zip(both, left, right)) {
      value = b(value)
                  .unless(!b(right.back()), first)
                  .unless(!b(left.back()), second);
    }
    both.push_back(b(left.back()) || right.back());
    return both;
  });
}

static Lowered lowerSelectAndScatter(TTIRBuilder &b, Op op) {
  Type type = getElementType(op[0]);
  ttir::Window window = readWindow(op);
  FailureOr<Body> select = Body::read(op, 0, {type, type}, b.getI1());
  FailureOr<Body> scatter = Body::readCombiner(op, 1, 1);
  if (failed(select) || failed(scatter) ||
      failed(ttir::checkRank(op, op[2], "initial value", 0))) {
    return failure();
  }
  if (!getShape(op[1]).equals(ttir::getOutputShape(window))) {
    return op->emitOpError("needs a source with an element for each window, ")
           << formatShape(ttir::getOutputShape(window));
  }
  Value init = b.cast(op[2], scatter->getResultType(0));
  Value inits = b.broadcast(init, getShape(op[0]));
  if (isEmpty(op[1])) {
    return one(inits);
  }

  // Each window chooses a tap, which is never padding.
  Value taps = ttir::stackTaps(b, op[0], window, b.scalar(0, type));
  Value isReal =
      ttir::stackTaps(b, b.broadcast(b.scalar(1, b.getI1()), getShape(op[0])),
                      window, b.scalar(0, b.getI1()));
  Value choices =
      foldSome(b, {taps, b.count(getShape(taps), 0, b.getI32()), isReal},
               [&](ValueRange left, ValueRange right) -> Values {
                 Value keeps = select->apply(b, left[0], right[0])[0];
                 return {b(right[0]).unless(keeps, left[0]),
                         b(right[1]).unless(keeps, left[1])};
               })[1];

  // Each element looks back at the windows that hold it, which meet it with
  // their last tap first.
  for (auto [axis, outputs] : llvm::zip(window, getShape(op[1]))) {
    int64_t low = axis.size - 1 - axis.low;
    axis = {.inputLength = outputs,
            .size = axis.size,
            .low = low,
            .high =
                axis.inputLength + axis.low - 1 - (outputs - 1) * axis.stride,
            .inputDilation = axis.stride};
  }
  Formula chosen =
      b(ttir::stackTaps(b, choices, window, b.scalar(-1, b.getI32())));
  Formula isChosen = (chosen + b.count(getShape(chosen), 0, b.getI32()))
                         .equals(getShape(taps)[0] - 1) &&
                     chosen >= 0;
  Formula terms =
      b(ttir::stackTaps(b, b.cast(op[1], getElementType(init)), window, init));
  if (std::optional<Fn> fn = scatter->findCombiner(0);
      fn && isIdentity(*fn, init)) {
    return one(b.reshape(b.reduce(*fn, terms.unless(!isChosen, init), 0),
                         getShape(op[0])));
  }
  Values total =
      foldSome(b, {terms, isChosen}, [&](ValueRange left, ValueRange right) {
        return scatter->apply(b, left, right);
      });
  return one(b(inits).unless(total[1], scatter->apply(b, inits, total[0])[0]));
}

static Lowered lowerMap(TTIRBuilder &b, Op op) {
  FailureOr<Body> body =
      Body::read(op, 0,
                 llvm::map_to_vector(
                     op->getOperands(),
                     [](Value operand) { return getElementType(operand); }),
                 op.getType().getElementType());
  if (failed(body) || failed(checkSameShape(op, op->getOperands()))) {
    return failure();
  }
  return body->apply(b, op->getOperands());
}

void addReductionRules(Rules &rules) {
  rules["map"] = lowerMap;
  rules["reduce"] = lowerReduce;
  rules["reduce_window"] = lowerReduceWindow;
  rules["select_and_scatter"] = lowerSelectAndScatter;
}

} // namespace mlir::tt::stablehlo
