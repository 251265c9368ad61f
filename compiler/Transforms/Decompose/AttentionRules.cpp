#include "compiler/Dialect/Core/Formula.h"
#include "compiler/Transforms/Decompose/Rules.h"

#include <cfloat>

namespace mlir::tt::ttir {
namespace {

/// Attention over (batch, heads, tokens, depth). The last three tensors may be
/// missing, and the mask and the sink are in the units of scaled logits.
struct Attention {
  Value query;
  Value key;
  Value value;
  double scale;
  Value visible = {};
  Value mask = {};
  Value sink = {};

  void require(GraphBuilder &b, Value condition) {
    visible = visible ? b.apply(Fn::LogicalAnd, visible, condition) : condition;
  }
};

} // namespace

template <typename Op> static Attention describe(Op op) {
  return {op.getQuery(), op.getKey(), op.getValue(),
          op.getScale().value_or(1 / std::sqrt(getShape(op.getQuery())[3]))};
}

/// A softmax in which a row of -inf gives zeros, and a sink takes a share.
static Value shareOut(GraphBuilder &b, Value logits, Value sink) {
  bool isWide = getElementType(logits).isF64();
  Value top = b.apply(Fn::Maximum, b.reduce(Fn::Maximum, logits, 3),
                      isWide ? -DBL_MAX : -FLT_MAX);
  top = sink ? b.apply(Fn::Maximum, top, sink) : top;
  Value weights = b.apply(Fn::Exp, b.apply(Fn::Subtract, logits, top));
  Value total = b.reduce(Fn::Add, weights, 3);
  if (sink) {
    total = b.apply(Fn::Add, total,
                    b.apply(Fn::Exp, b.apply(Fn::Subtract, sink, top)));
  }
  // The greatest weight is 1, unless all are 0.
  return b.apply(Fn::Multiply, weights,
                 b.apply(Fn::Reciprocal, b.apply(Fn::Maximum, total, 1.0)));
}

/// Repeats each head of the keys or the values for the queries that share it.
static Value shareHeads(GraphBuilder &b, const Attention &parts, Value x) {
  Shape shape(getShape(x));
  Source source{x, b.getDims(4)};
  source.index[1] =
      source.index[1].floorDiv(getShape(parts.query)[1] / shape[1]);
  shape[1] = getShape(parts.query)[1];
  return b.remap(shape, source);
}

static Value buildLogits(GraphBuilder &b, Operation *op,
                         const Attention &parts) {
  Value logits = b.apply(Fn::Multiply,
                         b.matmul(parts.query, shareHeads(b, parts, parts.key),
                                  /*transposeA=*/false,
                                  /*transposeB=*/true, getRealType(op)),
                         parts.scale);
  if (parts.mask) {
    logits = b.apply(Fn::Add, logits, parts.mask);
  }
  return parts.visible ? b.apply(Fn::Where, parts.visible, logits, -HUGE_VAL)
                       : logits;
}

static Value attend(GraphBuilder &b, Operation *op, const Attention &parts) {
  Value logits = buildLogits(b, op, parts);
  Value value = shareHeads(b, parts, parts.value);
  Type type =
      getElementType(value).isFloat() ? getElementType(value) : getRealType(op);
  return b.matmul(b.cast(shareOut(b, logits, parts.sink), type), value,
                  /*transposeA=*/false,
                  /*transposeB=*/false, getElementType(op->getResult(0)));
}

/// True at each query and key for which the guard holds.
static Value buildVisible(GraphBuilder &b, const Attention &parts,
                          const Guard &guard) {
  return b.remap(
      {getShape(parts.query)[2], getShape(parts.key)[2]},
      {{b.scalar(1, b.getI1()), {}, guard}, {b.scalar(0, b.getI1())}});
}

static Value rewrite(GraphBuilder &b, AttentionOp op) {
  Attention parts = describe(op);
  Value mask = op.getAttentionMask();
  AffineExpr age = b.getDims(2)[0] - b.getDims(2)[1];
  bool causal = op.getIsCausal() && !mask;
  Guard guard;
  if (causal) {
    guard.requireNonNegative(age);
  }
  if (std::optional<int64_t> window = op.getSlidingWindowSize()) {
    guard.requireNonNegative((causal ? *window - 1 : *window / 2) - age);
    if (!causal) {
      guard.requireNonNegative(*window / 2 + age);
    }
  }
  if (!guard.alwaysHolds()) {
    parts.visible = buildVisible(b, parts, guard);
  }
  if (mask && getElementType(mask).isInteger(1)) {
    parts.require(b, mask);
  } else if (mask) {
    parts.mask = b.cast(mask, getRealType(op));
  }
  if (Value sink = op.getAttentionSink()) {
    parts.sink = b.cast(sink, getRealType(op));
  }
  return attend(b, op, parts);
}

/// The vendor's decode kernel applies the scale last, so also to the mask and
/// the sink, and tt-mlir defines these ops by it.
template <typename Op>
static Value decode(GraphBuilder &b, Op op, Attention parts,
                    std::optional<int64_t> window) {
  auto scaled = [&](Value x) {
    return b.apply(Fn::Multiply, b.cast(x, getRealType(op)), parts.scale);
  };
  if (Value positions = op.getCurPosTensor();
      positions && (op.getIsCausal() || window)) {
    int64_t keys = getShape(parts.key)[2];
    Value last = b.along(b.position(positions, keys), 0, 4);
    Value age = b.apply(Fn::Subtract, last, b.iota(keys, b.getI32()));
    if (op.getIsCausal()) {
      parts.require(b, b.apply(Fn::Ge, age, 0.0));
    }
    if (window) {
      parts.require(b, b.apply(Fn::Lt, age, static_cast<double>(*window)));
    }
  }
  if (Value mask = op.getAttentionMask()) {
    mask = b.permute(mask, {0, 2, 1, 3});
    if (getElementType(mask).isInteger(1)) {
      parts.require(b, mask);
    } else {
      parts.mask = scaled(mask);
    }
  }
  if (Value sink = op.getAttentionSink()) {
    parts.sink = scaled(b.along(b.slice(sink, 1, 0, 1), 1, 4));
  }
  parts.query = b.permute(parts.query, {1, 2, 0, 3});
  return b.permute(attend(b, op, parts), {2, 0, 1, 3});
}

static Value rewrite(GraphBuilder &b, AttentionDecodeOp op) {
  return decode(b, op, describe(op), std::nullopt);
}

/// Lays each user's pages of the keys and the values end to end.
template <typename Op> static Attention describePaged(GraphBuilder &b, Op op) {
  Attention parts = describe(op);
  ArrayRef<int64_t> table = getShape(op.getPageTable());
  SmallVector<AffineExpr> d = b.getDims(4);
  for (Value *cache : {&parts.key, &parts.value}) {
    if (!*cache) {
      continue;
    }
    ArrayRef<int64_t> shape = getShape(*cache);
    int64_t tokens = std::max<int64_t>(shape[2], 1);
    *cache = b.remap(
        {table[0], shape[1], table[1] * shape[2], shape[3]},
        Source{*cache, {b.getSymbol(0), d[1], d[2] % tokens, d[3]}},
        Lookup{op.getPageTable(), {d[0], d[2].floorDiv(tokens)}, shape[0] - 1});
  }
  return parts;
}

static Value rewrite(GraphBuilder &b, PagedAttentionDecodeOp op) {
  return decode(b, op, describePaged(b, op), op.getSlidingWindowSize());
}

static Value rewrite(GraphBuilder &b, LatentAttentionDecodeOp op) {
  Attention parts = describePaged(b, op);
  if (!parts.value) {
    parts.value = b.slice(parts.key, 3, 0, op.getHeadDimV());
  }
  return decode(b, op, parts, std::nullopt);
}

static Value rewrite(GraphBuilder &b, ChunkedAttentionOp op) {
  Attention parts = describePaged(b, op);
  int64_t keys = getShape(parts.key)[2];
  Formula first(b, b.along(b.position(op.getChunkStartIdx(), keys), 0, 4));
  parts.visible = first + b.iota({getShape(parts.query)[2], 1}, b.getI32()) >=
                  b.iota(keys, b.getI32());
  return attend(b, op, parts);
}

template <typename Op>
static Attention describeTrained(GraphBuilder &b, Op op) {
  Attention parts{op.getQuery(), op.getKey(), op.getValue(),
                  1 / std::sqrt(getShape(op.getQuery())[3])};
  if (op.getMaskType() == "causal") {
    Guard guard;
    guard.requireNonNegative(b.getDims(2)[0] - b.getDims(2)[1]);
    parts.visible = buildVisible(b, parts, guard);
  } else if (Value mask = op.getAttentionMask()) {
    parts.mask = b.cast(mask, getRealType(op));
  }
  return parts;
}

static Values rewrite(GraphBuilder &b, AttentionForwardOp op) {
  Attention parts = describeTrained(b, op);
  if (!op.getReturnIntermediates()) {
    return {attend(b, op, parts)};
  }
  Formula logits(b, buildLogits(b, op, parts));
  Formula top = logits.with(b.reduce(Fn::Maximum, logits, 3)).max(-FLT_MAX);
  Formula total = top.with(b.reduce(Fn::Add, (logits - top).apply(Fn::Exp), 3));
  return {attend(b, op, parts),
          b.broadcast(top + total.apply(Fn::Log), getShape(op->getResult(1)))};
}

static Values rewrite(GraphBuilder &b, AttentionBackwardOp op) {
  Attention parts = describeTrained(b, op);
  Type real = getRealType(op);
  auto read = [&](Value x) { return Formula(b, x).to(real); };
  auto multiply = [&](Value x, bool transposeX, Value y, bool transposeY) {
    return Formula(b, b.matmul(x, y, transposeX, transposeY, real));
  };
  auto sumSharedHeads = [&](Value x) {
    Shape shape(getShape(x));
    int64_t heads = getShape(parts.key)[1];
    shape[1] /= heads;
    shape.insert(shape.begin() + 1, heads);
    return b.reduce(Fn::Add, b.reshape(x, shape), 2);
  };
  Value gradient = op.getGradOutput();
  Formula logTotal =
      read(b.slice(op.getIntermediates(), 3, 0, 1)).max(-FLT_MAX);
  Formula weights = (read(buildLogits(b, op, parts)) - logTotal).apply(Fn::Exp);
  Formula ofLogits =
      weights *
      (multiply(gradient, false, shareHeads(b, parts, parts.value), true) -
       b.reduce(Fn::Add, read(gradient) * read(op.getAttnOutput()), 3)) *
      parts.scale;
  return {multiply(ofLogits, false, shareHeads(b, parts, parts.key), false),
          sumSharedHeads(multiply(ofLogits, true, parts.query, false)),
          sumSharedHeads(multiply(weights, true, gradient, false))};
}

Values decomposeAttention(GraphBuilder &b, Operation *op) {
  return dispatch<AttentionBackwardOp, AttentionDecodeOp, AttentionForwardOp,
                  AttentionOp, ChunkedAttentionOp, LatentAttentionDecodeOp,
                  PagedAttentionDecodeOp>(
      op, [&](auto known) { return rewrite(b, known); });
}

} // namespace mlir::tt::ttir
