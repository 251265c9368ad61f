// Gathers and scatters.

#include "compiler/Import/StableHLO/Body.h"
#include "compiler/Import/StableHLO/StableHLO.h"

#include "mlir/IR/Verifier.h"

namespace mlir::tt::stablehlo {

static SmallVector<NamedAttribute> copyLists(TTIRBuilder &b, Op op,
                                             ArrayRef<StringRef> names) {
  SmallVector<NamedAttribute> attributes{
      b.integer("index_vector_dim", op.getInteger("index_vector_dim"))};
  for (StringRef name : names) {
    attributes.push_back(b.list(name, op.getList(name)));
  }
  return attributes;
}

static Lowered lowerGather(TTIRBuilder &b, Op op) {
  return one(
      b.emit("window_gather", op.getType(), op->getOperands(),
             copyLists(b, op,
                       {"offset_dims", "collapsed_slice_dims",
                        "operand_batching_dims", "start_indices_batching_dims",
                        "start_index_map", "slice_sizes"})));
}

namespace {

class Scatter {
public:
  Scatter(TTIRBuilder &b, Op op, Body body)
      : b(b), op(op), body(body), count(op->getNumResults()),
        indices(op[count]) {
    for (unsigned i = 0; i < count; ++i) {
      inputs.push_back(b.cast(op[i], body.getResultType(i)));
      updates.push_back(b.cast(op[count + 1 + i], body.getResultType(i)));
    }
  }

  Lowered lower() {
    if (isEmpty(updates.front())) {
      return inputs;
    }
    // That checks the dimension numbers, before anything here relies on them.
    if (failed(
            verify(emit(inputs[0], updates[0], "invalid").getDefiningOp()))) {
      return failure();
    }
    if (op->getParentOfType<ModuleOp>()->hasAttr(import::kDropsWindowsAttr)) {
      dropWholeWindows();
    }
    Values results;
    for (unsigned i = 0; i < count; ++i) {
      results.push_back(lowerPlain(i));
    }
    return llvm::is_contained(results, Value()) ? lowerInRounds() : results;
  }

private:
  Value emit(Value input, Value update, StringRef combiner) {
    auto attributes = copyLists(
        b, op,
        {"update_window_dims", "inserted_window_dims", "input_batching_dims",
         "scatter_indices_batching_dims", "scatter_dims_to_operand_dims"});
    attributes.push_back(b.text("scatter_reduce_type", combiner));
    return b.emit("window_scatter", input.getType(), {input, indices, update},
                  attributes);
  }

  /// Moves a window that is partly outside to where all of it is.
  void dropWholeWindows() {
    ArrayRef<int64_t> whole = getShape(inputs[0]);
    Shape sizes(whole.size(), 1);
    for (auto [axis, updateAxis] :
         llvm::zip(getOtherAxes(whole.size(),
                                join(op.getList("inserted_window_dims"),
                                     op.getList("input_batching_dims"))),
                   op.getList("update_window_dims"))) {
      sizes[axis] = getShape(updates[0])[updateAxis];
    }
    Shape lasts;
    Axes indexed = op.getList("scatter_dims_to_operand_dims");
    for (int64_t axis : indexed) {
      lasts.push_back(whole[axis] - sizes[axis]);
    }
    if (countElements(pick(sizes, indexed)) == 1) {
      return;
    }
    int64_t vectorAxis = op.getInteger("index_vector_dim");
    Formula starts = b(indices).toInteger(64, /*isSigned=*/true);
    Value last = b.constant(lasts.size(), starts.getType(), lasts);
    last = vectorAxis < getRank(indices)
               ? b.along(last, vectorAxis, getRank(indices))
               : b.reshape(last, {});
    indices = starts.unless(starts < 0 || starts > last, INT32_MIN);
  }

  /// Gives nothing unless the result is one of TTIR's scatters.
  Value lowerPlain(unsigned i) {
    std::string text = body.spell(body.getResult(i));
    std::string old = std::to_string(i);
    std::string update = std::to_string(count + i);
    if (text == old || text == update) {
      return text == old ? inputs[i] : emit(inputs[i], updates[i], "invalid");
    }
    if (text == "subtract(" + old + "," + update + ")") {
      return emit(inputs[i], -b(updates[i]), "sum");
    }
    std::optional<Fn> fn = body.findCombiner(i);
    return fn ? emit(inputs[i], updates[i], getReductionName(*fn)) : Value();
  }

  /// In each round, every element takes the first of its remaining updates.
  Values lowerInRounds() {
    int64_t total = countElements(getShape(updates[0]));
    Formula ordinals = b(b.count(total, 0, b.getI32()));
    auto findFirst = [&](Value pending) {
      Value none = b.broadcast(ordinals.with(total), getShape(inputs[0]));
      return emit(none, b.reshape(pending, getShape(updates[0])), "min");
    };
    auto applyRound = [&](ValueRange now, Value first) {
      Values taken = llvm::map_to_vector<2>(updates, [&](Value update) {
        return b.reshape(b.take(b.along(update, 0, 1), b.along(first, 0, 1), 0),
                         getShape(first));
      });
      Values next = body.apply(b, now, taken);
      for (auto [value, old] : llvm::zip(next, now)) {
        value = b(value).unless(b(first).equals(total), old);
      }
      return next;
    };
    if (op.getInteger("unique_indices")) {
      return applyRound(inputs, findFirst(ordinals));
    }
    Values state{ordinals, findFirst(ordinals)};
    state.append(inputs);
    state = b.loop(
        state,
        [&](ValueRange now) -> Value {
          return b(b.reduce(Fn::Minimum, b.along(now[1], 0, 1), 0)) < total;
        },
        [&](ValueRange now) {
          Value first = b.along(now[1], 0, 1);
          Value done = b.broadcast(ordinals.with(total), getShape(first));
          Value pending = b.emit("scatter", now[0].getType(),
                                 {now[0], first, done}, b.integer("dim", 0));
          Values next{pending, findFirst(pending)};
          next.append(applyRound(now.drop_front(2), now[1]));
          return next;
        });
    return Values(ArrayRef(state).drop_front(2));
  }

  TTIRBuilder &b;
  Op op;
  Body body;
  unsigned count;
  Values inputs;
  Value indices;
  Values updates;
};

} // namespace

static Lowered lowerScatter(TTIRBuilder &b, Op op) {
  unsigned count = op->getNumOperands() / 2;
  if (count == 0 || op->getNumOperands() % 2 == 0) {
    return op->emitOpError("needs inputs, indices, and as many updates");
  }
  FailureOr<Body> body = Body::readCombiner(op, 0, count);
  if (failed(body) ||
      failed(checkSameShape(op, op->getOperands().take_front(count))) ||
      failed(checkSameShape(op, op->getOperands().take_back(count)))) {
    return failure();
  }
  return Scatter(b, op, *body).lower();
}

void addIndexingRules(Rules &rules) {
  rules["gather"] = lowerGather;
  rules["scatter"] = lowerScatter;
}

} // namespace mlir::tt::stablehlo
