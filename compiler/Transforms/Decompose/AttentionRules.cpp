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

static Value attend(GraphBuilder &b, Operation *op, const Attention &parts) {
  auto shareHeads = [&](Value x) {
    Shape shape(getShape(x));
    Source source{x, b.getDims(4)};
    source.index[1] =
        source.index[1].floorDiv(getShape(parts.query)[1] / shape[1]);
    shape[1] = getShape(parts.query)[1];
    return b.remap(shape, source);
  };
  Type real = getRealType(op);
  Value logits =
      b.apply(Fn::Multiply,
              b.matmul(parts.query, shareHeads(parts.key), /*transposeA=*/false,
                       /*transposeB=*/true, real),
              parts.scale);
  if (parts.mask) {
    logits = b.apply(Fn::Add, logits, parts.mask);
  }
  if (parts.visible) {
    logits = b.apply(Fn::Where, parts.visible, logits, -HUGE_VAL);
  }
  Value value = shareHeads(parts.value);
  Type type = getElementType(value).isFloat() ? getElementType(value) : real;
  return b.matmul(b.cast(shareOut(b, logits, parts.sink), type), value,
                  /*transposeA=*/false,
                  /*transposeB=*/false, getElementType(op->getResult(0)));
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
    parts.visible = b.remap(
        {getShape(parts.query)[2], getShape(parts.key)[2]},
        {{b.scalar(1, b.getI1()), {}, guard}, {b.scalar(0, b.getI1())}});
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

static Value rewrite(GraphBuilder &b, PagedAttentionDecodeOp op) {
  Attention parts = describe(op);
  ArrayRef<int64_t> table = getShape(op.getPageTable());
  SmallVector<AffineExpr> d = b.getDims(4);
  for (Value *cache : {&parts.key, &parts.value}) {
    ArrayRef<int64_t> shape = getShape(*cache);
    int64_t tokens = std::max<int64_t>(shape[2], 1);
    *cache = b.remap(
        {table[0], shape[1], table[1] * shape[2], shape[3]},
        Source{*cache, {b.getSymbol(0), d[1], d[2] % tokens, d[3]}},
        Lookup{op.getPageTable(), {d[0], d[2].floorDiv(tokens)}, shape[0] - 1});
  }
  return decode(b, op, parts, op.getSlidingWindowSize());
}

Values decomposeAttention(GraphBuilder &b, Operation *op) {
  return dispatch<AttentionDecodeOp, AttentionOp, PagedAttentionDecodeOp>(
      op, [&](auto known) { return rewrite(b, known); });
}

} // namespace mlir::tt::ttir
