#include "compiler/Transforms/Decompose/Rules.h"

#include <cmath>

namespace mlir::tt::ttir {

static Value rewriteReduction(GraphBuilder &b, Operation *op) {
  Value x = op->getOperand(0);
  Type type = getElementType(x);
  Axes axes = getReducedAxes(op);
  if (isa<ArgMaxOp>(op)) {
    return b.argmax(x, axes);
  }
  if (isa<ReduceAndOp>(op)) {
    return b.reduce(Fn::Minimum, b.cast(x, b.getI1()), axes);
  }
  if (isa<ReduceOrOp>(op)) {
    return b.reduce(Fn::Maximum, b.cast(x, b.getI1()), axes);
  }
  if (isa<MeanOp>(op)) {
    // An exact sum needs no f64, which the device lacks.
    if (!type.isFloat() && type.getIntOrFloatBitWidth() < 64 &&
        !getElementType(op->getResult(0)).isF64()) {
      Value sum =
          b.reduce(Fn::Add, b.cast(x, b.getBuilder().getI64Type()), axes);
      double count = countElements(pick(getShape(x), axes));
      return b.apply(Fn::Div,
                     getElementType(op->getResult(0)).isFloat()
                         ? b.cast(sum, getRealType(op))
                         : sum,
                     count);
    }
    type = type.isFloat() ? getRealType(op) : b.getBuilder().getF64Type();
    return b.mean(b.cast(x, type), axes);
  }
  if (isa<SumOp, ProdOp>(op)) {
    type = getComputeType(type, getElementType(op->getResult(0)));
  }
  return b.reduce(*findCombiner(op->getName().stripDialect()), b.cast(x, type),
                  axes);
}

static Value rewrite(GraphBuilder &b, MatmulOp op) {
  return b.matmul(op.getA(), op.getB(), op.getTransposeA(), op.getTransposeB(),
                  op.getType().getElementType());
}

static Value rewrite(GraphBuilder &b, LinearOp op) {
  Type type = op.getType().getElementType();
  Value product =
      b.matmul(op.getA(), op.getB(), op.getTransposeA(), op.getTransposeB(),
               op.getBias() ? widen(type) : type);
  return op.getBias()
             ? b.apply(Fn::Add, product, b.cast(op.getBias(), widen(type)))
             : product;
}

static Value rewrite(GraphBuilder &b, SparseMatmulOp op) {
  Value a = op.getA();
  ArrayRef<int64_t> shape = op.getType().getShape();
  if (!op.getIsInputASparse()) {
    a = b.reshape(
        a, join(shape.take_front(2), Shape{1, 1}, getShape(a).take_back(2)));
  }
  Value products =
      b.matmul(a, op.getB(), /*transposeA=*/false,
               /*transposeB=*/false, op.getType().getElementType());
  Value isUsed = b.reshape(b.cast(op.getSparsity(), b.getI1()),
                           join(shape.drop_back(2), Shape{1, 1}));
  return b.apply(Fn::Where, isUsed, products, 0.0);
}

/// Views `x` as a batch of matrices whose rows are the free axes and whose
/// columns are the contracted ones, or as the reverse if `x` is stored so.
static std::pair<Value, bool> asMatrices(GraphBuilder &b, Value x, Axes batch,
                                         Axes contracted, bool keepRows) {
  ArrayRef<int64_t> shape = getShape(x);
  Axes free = getOtherAxes(shape.size(), join(batch, contracted));
  bool reversed = !free.empty() && !contracted.empty() &&
                  *llvm::max_element(contracted) < free.back();
  Shape rows{countElements(pick(shape, free))};
  Shape depth{countElements(pick(shape, contracted))};
  if (keepRows && !reversed && !free.empty()) {
    rows = pick(shape, free);
  }
  View moved = permuteView(b.getContext(), shape,
                           reversed ? join(batch, contracted, free)
                                    : join(batch, free, contracted));
  Shape matrix = reversed ? join(depth, rows) : join(rows, depth);
  return {b.view(x, reshapeView(moved, join(pick(shape, batch), matrix))),
          reversed};
}

static Value rewrite(GraphBuilder &b, DotGeneralOp op) {
  auto [lhs, transposeA] =
      asMatrices(b, op.getLhs(), op.getBatchDimsLhs(), op.getContractDimsLhs(),
                 /*keepRows=*/op.getBatchDimsLhs().empty());
  auto [rhs, isDepthFirst] =
      asMatrices(b, op.getRhs(), op.getBatchDimsRhs(), op.getContractDimsRhs(),
                 /*keepRows=*/false);
  return b.matmul(lhs, rhs, transposeA, !isDepthFirst,
                  op.getType().getElementType());
}

Value buildSoftmax(GraphBuilder &b, Value logits, int64_t axis, Type real) {
  Value top = b.cast(b.reduce(Fn::Maximum, logits, axis), real);
  Value weights =
      b.apply(Fn::Exp, b.apply(Fn::Subtract, b.cast(logits, real), top));
  Value total = b.reduce(Fn::Add, weights, axis);
  return b.apply(Fn::Multiply, weights, b.apply(Fn::Reciprocal, total));
}

static Value rewrite(GraphBuilder &b, SoftmaxOp op) {
  return buildSoftmax(b, op.getInput(),
                      wrapAxis(op.getDimension(), getRank(op.getInput())),
                      getRealType(op));
}

static Value normalize(GraphBuilder &b, Value x, ArrayRef<int64_t> axes,
                       double epsilon, bool centre) {
  if (centre) {
    x = b.apply(Fn::Subtract, x, b.mean(x, axes));
  }
  Value variance = b.mean(b.apply(Fn::Multiply, x, x), axes);
  return b.apply(Fn::Multiply, x,
                 b.apply(Fn::Rsqrt, b.apply(Fn::Add, variance, epsilon)));
}

/// Either operand may be missing. With an `axis`, they lie along it.
static Value scaleAndShift(GraphBuilder &b, Value x, Value weight, Value bias,
                           std::optional<int64_t> axis = std::nullopt) {
  auto prepare = [&](Value operand) {
    operand = b.cast(operand, getElementType(x));
    return axis ? b.along(operand, *axis, getRank(x)) : operand;
  };
  x = weight ? b.apply(Fn::Multiply, x, prepare(weight)) : x;
  return bias ? b.apply(Fn::Add, x, prepare(bias)) : x;
}

template <typename Op>
  requires llvm::is_one_of<Op, LayerNormOp, RMSNormOp>::value
static Value rewrite(GraphBuilder &b, Op op) {
  Value x = b.cast(op.getInput(), getRealType(op));
  Axes all = getOtherAxes(getRank(x), {});
  x = normalize(b, x, ArrayRef(all).take_back(op.getNormalizedShape().size()),
                op.getEpsilon(), /*centre=*/std::is_same_v<Op, LayerNormOp>);
  return scaleAndShift(b, x, op.getWeight(), op.getBias());
}

static Value rewrite(GraphBuilder &b, GroupNormOp op) {
  ArrayRef<int64_t> shape = getShape(op.getInput());
  int64_t axis = wrapAxis(op.getChannelDim(), shape.size());
  Shape split(shape);
  split[axis] /= op.getNumGroups();
  split.insert(split.begin() + axis, op.getNumGroups());
  Value x = b.cast(b.reshape(op.getInput(), split), getRealType(op));
  x = normalize(b, x, getOtherAxes(split.size(), {0, axis}), op.getEpsilon(),
                /*centre=*/true);
  return scaleAndShift(b, b.reshape(x, shape), op.getWeight(), op.getBias(),
                       axis);
}

static Value rewrite(GraphBuilder &b, BatchNormInferenceOp op) {
  Type real = getRealType(op);
  Value x = b.cast(op.getInput(), real);
  int64_t axis = wrapAxis(op.getDimension(), getRank(x));
  auto flat = [&](Value vector) { return b.cast(b.along(vector, 0, 1), real); };
  Value spread = b.apply(
      Fn::Sqrt, b.apply(Fn::Add, flat(op.getVariance()), op.getEpsilon()));
  Value factor = b.apply(Fn::Div, flat(op.getScale()), spread);
  x = b.apply(Fn::Subtract, x, b.along(flat(op.getMean()), axis, getRank(x)));
  return scaleAndShift(b, x, factor, op.getOffset(), axis);
}

Values decomposeNetwork(GraphBuilder &b, Operation *op) {
  if (op->hasTrait<Reduction>()) {
    return {rewriteReduction(b, op)};
  }
  return dispatch<BatchNormInferenceOp, DotGeneralOp, GroupNormOp, LayerNormOp,
                  LinearOp, MatmulOp, RMSNormOp, SoftmaxOp, SparseMatmulOp>(
      op, [&](auto known) { return rewrite(b, known); });
}

} // namespace mlir::tt::ttir
