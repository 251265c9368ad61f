#include "compiler/Dialect/Core/Formula.h"
#include "compiler/Transforms/Decompose/Rules.h"

#include <cmath>
#include <numbers>

namespace mlir::tt::ttir {

/// Adds random bits below those that a bf16 keeps, and drops them all.
static Formula roundAtRandom(Formula x, Formula noise) {
  Formula bits = x.asInteger(/*isSigned=*/false);
  Formula seed = noise.asInteger(/*isSigned=*/false);
  Formula random = buildThreefry({bits.with(0), bits.with(1)}, {bits, seed})[0];
  return ((bits + (random >> 16)) & 0xFFFF0000)
      .as(x.getType())
      .unless(x.isNan(), x);
}

static Values rewrite(GraphBuilder &b, AdamWOp op) {
  auto read = [&](Value x) { return Formula(b, x).to(getRealType(op)); };
  auto blend = [](Formula old, Formula next, double beta) {
    return old * beta + next * (1 - beta);
  };
  Formula grad = read(op.getGrad());
  Formula mean = blend(read(op.getExpAvg()), grad, op.getBeta1());
  Formula square = blend(read(op.getExpAvgSq()), grad * grad, op.getBeta2());
  Formula most =
      op.getMaxExpAvgSq() ? square.max(read(op.getMaxExpAvgSq())) : square;
  Formula spread =
      (most / (1 - op.getBeta2Pow())).apply(Fn::Sqrt) + op.getEpsilon();
  Formula param = read(op.getParam()) * (1 - op.getLr() * op.getWeightDecay()) -
                  mean * (op.getLr() / (1 - op.getBeta1Pow())) / spread;
  if (op.getStochasticRounding() && param.getWidth() == 32 &&
      getElementType(op->getResult(0)).isBF16()) {
    // The moments change with every step, so they serve as the seed.
    param = roundAtRandom(param, square);
  }
  Values results{param, mean, square, most};
  results.resize(op->getNumResults());
  return results;
}

static Values rewrite(GraphBuilder &b, BatchNormTrainingOp op) {
  Formula x = Formula(b, op.getInput()).to(getRealType(op));
  int64_t axis = wrapAxis(op.getDimension(), getRank(x));
  Axes others = getOtherAxes(getRank(x), axis);
  auto perChannel = [&](Value vector) {
    return b.along(b.cast(vector, x.getType()), axis, getRank(x));
  };
  Value mean = b.mean(x, others);
  Formula centred = x - mean;
  Formula variance = x.with(b.mean(centred * centred, others));
  Formula factor =
      (variance + op.getEpsilon()).apply(Fn::Rsqrt) * perChannel(op.getScale());
  return {centred * factor + perChannel(op.getOffset()), mean, variance};
}

static Value rewrite(GraphBuilder &b, GeluBackwardOp op) {
  using std::numbers::pi;
  Formula x = Formula(b, op.getRhs()).to(getRealType(op));
  Formula gradient = Formula(b, op.getLhs()).to(x.getType());
  if (op.getApproximate() != "tanh") {
    Formula below = (x * -std::sqrt(0.5)).apply(Fn::Erfc) * 0.5;
    Formula density = (x * x * -0.5).apply(Fn::Exp) * (1 / std::sqrt(2 * pi));
    return gradient * (below + x * density);
  }
  // `(1 + tanh(u)) / 2` is `sigmoid(2 * u)`, which does not cancel.
  double factor = 2 * std::sqrt(2 / pi);
  Formula inner = x * (x * x * 0.044715 + 1) * factor;
  Formula gate = inner.apply(Fn::Sigmoid);
  Formula slope = (x * x * (3 * 0.044715) + 1) * factor;
  return gradient * (gate + x * gate * (-inner).apply(Fn::Sigmoid) * slope);
}

template <typename Op>
static Formula draw(GraphBuilder &b, Op op, ArrayRef<int64_t> shape) {
  IntegerAttr seed = op.getSeedAttr();
  return buildUniform(b, shape, seed ? seed.getValue().getLimitedValue() : 0);
}

static Value rewrite(GraphBuilder &b, RandOp op) {
  Formula uniform = draw(b, op, op.getType().getShape()).to(getRealType(op));
  Formula value = uniform * (op.getHigh() - op.getLow()) + op.getLow();
  Type type = op.getType().getElementType();
  if (!type.isFloat()) {
    return value.apply(Fn::Floor);
  }
  // Rounding must not reach the upper bound.
  return value.to(type).unless(value.to(type) >= op.getHigh(), op.getLow());
}

static Value rewrite(GraphBuilder &b, DropoutOp op) {
  Formula x = Formula(b, op.getInput()).to(getRealType(op));
  return (x * op.getScale()).unless(draw(b, op, getShape(x)) < op.getProb(), 0);
}

static Value rewrite(GraphBuilder &b, SamplingOp op) {
  Type f32 = b.getBuilder().getF32Type();
  auto perUser = [&](Value vector) {
    return Formula(b, b.along(vector, 0, 2)).to(f32);
  };
  Formula logits =
      Formula(b, op.getInputValues()).to(f32) * perUser(op.getTemp());
  RankedTensorType type = getTensorType(logits);
  int64_t users = type.getDimSize(0);
  int64_t count = type.getDimSize(1);
  auto sort = b.create<core::SortOp>(type, type.clone(b.getI32()), logits, 1,
                                     /*descending=*/true);
  Formula k = perUser(op.getK());
  Formula p = perUser(op.getP());
  Formula rank = k.with(b.iota(count, f32));
  Formula shares = k.with(buildSoftmax(
      b, k.with(sort.getValues()).unless(rank >= k && k > 0, -HUGE_VAL), 1,
      f32));
  Formula running = k.with(b.create<core::ScanOp>(type, Fn::Add, shares, 1));
  Formula isKept = shares > 0 && (running - shares < p || p <= 0);
  Formula total = k.with(b.reduce(Fn::Maximum, running.unless(!isKept, 0), 1));
  Formula isPassed = running <= draw(b, op, {users, 1}) * total;
  auto take = [&](Value from, Value positions) {
    AffineExpr user = b.getDims(2)[0];
    return b.remap({users, 1}, Source{from, {user, b.getSymbol(0)}},
                   Lookup{positions, {user, b.getConstant(0)}, count - 1});
  };
  Value place = b.reduce(Fn::Add, isPassed.to(b.getI32()), 1);
  return take(op.getInputIndices(), take(sort.getIndices(), place));
}

Values decomposeTraining(GraphBuilder &b, Operation *op) {
  return dispatch<AdamWOp, BatchNormTrainingOp, DropoutOp, GeluBackwardOp,
                  RandOp, SamplingOp>(
      op, [&](auto known) { return rewrite(b, known); });
}

} // namespace mlir::tt::ttir
