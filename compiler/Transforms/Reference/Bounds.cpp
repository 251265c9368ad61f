// Every value gets a radius, beside the value that rounding each op's true
// result would give. Rounding keeps order, so the ends of an interval can be
// rounded too: most bf16 results then have a radius of zero.

#include "compiler/Transforms/Reference/Bounds.h"

#include "compiler/Dialect/TT/TTDialect.h"
#include "compiler/Transforms/Reference/ErrorModel.h"

namespace mlir::tt::core {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

using Radii = DenseMap<Value, Value>;

/// Under fast-math, a NaN may have become anything.
Term forgiveNan(Term value, Term radius) {
  Term zero{value.b, value.b->scalar(0, value.b->getBuilder().getF64Type())};
  return (radius ? radius : zero).unless(value.isNan(), kUnknown);
}

/// Bounds the result of one op.
class OpBounder {
public:
  OpBounder(Operation *op, const Radii &known)
      : b(op), op(op), error(getOpError(op)) {
    // A product reads past these two, and what it does to NaN is its own rule.
    bool computes =
        !isa<ContractOp, RemapOp, ToLayoutOp>(op) &&
        !(applies(op, Fn::Typecast) && holdsFloats(getResult()) && !error);
    for (Value operand : op->getOperands()) {
      Term value{&b, operand};
      Term radius{&b, known.lookup(operand)};
      if (double loss = getOperandLoss(op, operand); loss > 0 && computes) {
        radius =
            radius + (value.wide().abs() * loss)
                         .unless(value.isFinite().apply(Fn::LogicalNot), 0.0);
      }
      if (computes && allowsFastMath(op) && holdsFloats(operand)) {
        radius = forgiveNan(value, radius);
      }
      values.push_back(value);
      radii.push_back(radius);
    }
  }

  /// Gives the result, which may be a new value, and its radius, if any.
  FailureOr<std::pair<Value, Value>> bound() {
    bool inherits = llvm::any_of(radii, [](Term radius) { return !!radius; });
    if (inherits && !isBoundable()) {
      return op->emitOpError("cannot have an inexact operand in a dispatch");
    }
    Term inherited = inherits ? inherit() : Term();
    if (!error) {
      return std::pair(getResult(), inherited.value);
    }
    Term slack = inherited + getOwnError();
    if (!slack) {
      return std::pair(getResult(), Value());
    }
    auto round = [&](Term x) { return x.to(getElementType(getResult())); };
    Term result = round(getTruth());
    Term centre = result.wide();
    Term above = round(getTruth() + slack).wide() - centre;
    Term below = centre - round(getTruth() - slack).wide();
    Term isSpecial = centre.isFinite().apply(Fn::LogicalNot);
    // An infinity or a NaN is certain if the operands' errors leave it so.
    Term radius = above.apply(Fn::Maximum, below)
                      .unless(isSpecial,
                              inherited ? Term::Operand(inherited * 0.0) : 0.0);
    if (usesMatrixUnit(op)) {
      radius = radius.unless(
          allowsFastMath(op) ? isSpecial : centre.abs().apply(Fn::Eq, HUGE_VAL),
          kUnknown);
    }
    return std::pair(result.value, radius.value);
  }

private:
  Value getResult() const { return op->getResult(0); }

  /// A dispatch reads indices, and a product's rhs, from memory.
  bool isBoundable() const {
    if (auto remap = dyn_cast<RemapOp>(op)) {
      return llvm::none_of(
          ArrayRef(radii).drop_front(remap.getSources().size()),
          [](Term radius) { return !!radius; });
    }
    return isa<ToLayoutOp>(op) || isa<ElementwiseOp>(op) || isa<ReduceOp>(op) ||
           (isa<ContractOp>(op) && !radii[1]);
  }

  Term evaluate(ArrayRef<Term> operands) {
    auto tensors =
        llvm::map_to_vector(operands, [](Term x) { return x.value; });
    return Term{&b, evaluateFinely(b, op, tensors)[0]}.wide();
  }

  Term getTruth() { return truth ? truth : truth = evaluate(values); }

  Term getOwnError() {
    Term own;
    if (double share = error->ofTerms + error->truncated; share > 0) {
      own = sumMagnitudes(b, op) * share;
    }
    if (error->relative > 0) {
      own = own + getTruth().abs() * error->relative;
    }
    return error->absolute > 0 ? own.apply(Fn::Add, error->absolute) : own;
  }

  Term getRadiusOrZero(size_t operand) {
    return radii[operand] ? radii[operand]
                          : Term{&b, b.zeros(getShape(values[operand].value),
                                             b.getBuilder().getF64Type())};
  }

  /// Applies an op to radii as it does to values.
  Term reduce(Fn combiner, Term x) {
    return {&b, b.reduce(combiner, x.value, cast<ReduceOp>(op).getAxes())};
  }

  /// How far the operands' errors can move the true result.
  Term inherit() {
    if (auto remap = dyn_cast<RemapOp>(op)) {
      SmallVector<Value> operands(op->getOperands());
      for (size_t i : llvm::seq(remap.getSources().size())) {
        operands[i] = getRadiusOrZero(i).value;
      }
      Operation *moved = OpBuilder(op).clone(*op);
      moved->setOperands(operands);
      moved->getResult(0).setType(
          remap.getType().clone(b.getBuilder().getF64Type()));
      return {&b, moved->getResult(0)};
    }
    if (isa<ContractOp>(op)) {
      return {&b, retype(b, op, {radii[0].value, values[1].abs().value},
                         b.getBuilder().getF64Type())[0]};
    }
    if (applies(op, Fn::Where)) {
      return inheritChoice();
    }
    Term total;
    for (Term radius : radii) {
      total = total + radius;
    }
    total = isa<ReduceOp>(op) ? reduce(Fn::Add, total) : total;
    bool readsFloats = holdsFloats(op->getOperand(0));
    if (isa<ToLayoutOp>(op) ||
        (applies(op, Fn::Typecast) && holdsFloats(getResult())) ||
        (readsFloats && (applies(op, Fn::Abs, Fn::Add, Fn::Neg, Fn::Subtract) ||
                         reduces(op, Fn::Add)))) {
      return total;
    }
    Term isExact = total.apply(Fn::Eq, 0.0);
    // Integers wrap, and a bit may mean anything.
    if (!readsFloats || applies(op, Fn::BitcastConvert)) {
      return (total * kUnknown).unless(isExact, 0.0);
    }
    // Zero times the total keeps a bound that is unknown so.
    return (inheritFromFloats(total) + total * 0.0).unless(isExact, 0.0);
  }

  Term inheritChoice() {
    Term lhs = getRadiusOrZero(1);
    Term rhs = getRadiusOrZero(2);
    Term chosen = rhs.unless(values[0], lhs);
    if (!radii[0]) {
      return chosen;
    }
    Term gap = (values[1].wide() - values[2].wide()).abs();
    return chosen.unless(radii[0].apply(Fn::Ne, 0.0), gap + lhs + rhs);
  }

  /// The most that `function` moves from `centre` at the ends of the operands'
  /// intervals, which bounds it if it is monotonic in each.
  Term spread(Term centre, function_ref<Term(ArrayRef<Term>)> function) {
    SmallVector<SmallVector<Term, 2>> corners = {{}};
    for (auto [value, radius] : llvm::zip(values, radii)) {
      Term wide = value.wide();
      SmallVector<Term, 2> ends = {wide};
      if (radius) {
        ends = {wide - radius, wide + radius};
      }
      for (const auto &corner : std::exchange(corners, {})) {
        for (Term end : ends) {
          corners.emplace_back(corner).push_back(end);
        }
      }
    }
    Term most;
    for (const auto &corner : corners) {
      Term moved = function(corner);
      // Two equal infinities are no distance apart.
      Term distance =
          (moved - centre).abs().unless(moved.apply(Fn::Eq, centre), 0.0);
      most = most ? most.apply(Fn::Maximum, distance) : distance;
    }
    return most;
  }

  Term inheritFromFloats(Term total) {
    if (reduces(op, Fn::Multiply)) {
      return reduce(Fn::Multiply, values[0].wide().abs() + radii[0]) -
             getTruth().abs();
    }
    if (applies(op, Fn::Eq, Fn::Ne) ||
        (applies(op, Fn::Typecast) &&
         getElementType(getResult()).isInteger(1))) {
      Term gap = values[0].wide();
      gap = applies(op, Fn::Typecast) ? gap : gap - values[1].wide();
      return gap.abs().apply(Fn::Le, total).wide();
    }
    Term most = spread(getTruth(), [&](auto at) { return evaluate(at); });
    // These turn, but their second derivatives are at most 1.
    if (auto known = dyn_cast<ElementwiseOp>(op);
        known && getPrimitive(known.getFn()).has(Primitive::Turns)) {
      return most + (total * total * 0.125).apply(Fn::Minimum, 2.0);
    }
    if (applies(op, Fn::Remainder)) {
      auto quotient = [](ArrayRef<Term> at) {
        return at[0].wide().apply(Fn::Div, at[1].wide()).apply(Fn::Floor);
      };
      return most.unless(spread(quotient(values), quotient).apply(Fn::Ne, 0.0),
                         kUnknown);
    }
    size_t pole = applies(op, Fn::Div) ? 1 : 0;
    if (applies(op, Fn::Div, Fn::Pow, Fn::Reciprocal) && radii[pole]) {
      Term mayBeZero = values[pole].wide().abs().apply(Fn::Lt, radii[pole]);
      return most.unless(
          applies(op, Fn::Pow)
              ? mayBeZero.apply(Fn::LogicalAnd, values[1].apply(Fn::Lt, 0.0))
              : mayBeZero,
          kUnknown);
    }
    return most;
  }

  GraphBuilder b;
  Operation *op;
  std::optional<OpError> error;
  /// Of the operands. An exact one has no radius.
  SmallVector<Term> values;
  SmallVector<Term> radii;
  Term truth;
};

} // namespace

LogicalResult addErrorBounds(func::FuncOp function) {
  Block &graph = function.front();
  Radii radii;
  bool losesNan = false;
  for (Operation *op :
       llvm::filter_to_vector(llvm::make_pointer_range(graph), isCore)) {
    FailureOr<std::pair<Value, Value>> bounded = OpBounder(op, radii).bound();
    if (failed(bounded)) {
      return failure();
    }
    if (bounded->first != op->getResult(0)) {
      op->getResult(0).replaceAllUsesWith(bounded->first);
    }
    radii.insert(*bounded);
    losesNan |= allowsFastMath(op) && !isa<RemapOp, ToLayoutOp>(op);
  }
  Operation *end = graph.getTerminator();
  GraphBuilder b(end);
  for (Value result : SmallVector<Value>(end->getOperands())) {
    Term radius{&b, radii.lookup(result)};
    if (losesNan && holdsFloats(result)) {
      radius = forgiveNan({&b, result}, radius);
    }
    end->insertOperands(end->getNumOperands(),
                        radius ? radius.value
                               : b.scalar(0, b.getBuilder().getF64Type()));
  }
  function.removeResAttrsAttr();
  return success();
}

} // namespace mlir::tt::core
