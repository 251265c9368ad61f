#pragma once

#include "compiler/Dialect/Tile/TileOps.h"

namespace mlir::tt::tile {

using Exprs = SmallVector<AffineExpr>;

/// Builds the ops of one program. An index is given as affine expressions, in
/// which each of the program's loop variables is a dimension.
class TileBuilder : public ImplicitLocOpBuilder {
public:
  explicit TileBuilder(Operation *program)
      : ImplicitLocOpBuilder(program->getLoc(), program) {}

  AffineExpr constant(int64_t value) { return getAffineConstantExpr(value); }
  /// What a loop's variable, or an op's index, stands for.
  AffineExpr getExpr(Value iv);
  Exprs getIndex(Indexed op);
  /// Whether an op's index is just the variables of `loop`.
  bool isIndexedBy(Indexed op, Loop loop);
  void setIndex(Indexed op, ArrayRef<AffineExpr> index);

  /// From now on, the variables of a loop that is being replaced stand for
  /// these.
  void bind(ValueRange ivs, ArrayRef<AffineExpr> exprs);
  /// A copy of `op`, with the variables that are bound replaced in its indices.
  Operation *copy(Operation &op, IRMapping &values);

  ParallelOp parallel(ArrayRef<int64_t> counts, function_ref<void(Exprs)> body);
  ParallelOp parallel(ArrayRef<int64_t> counts, ArrayRef<int64_t> cores,
                      function_ref<void(Exprs)> body) {
    ParallelOp op = parallel(counts, body);
    op.setCores(cores);
    return op;
  }
  ValueRange loop(ArrayRef<int64_t> counts, ValueRange inits,
                  function_ref<SmallVector<Value>(Exprs, ValueRange)> body);
  /// A loop that carries nothing, and one that carries one value.
  void loop(ArrayRef<int64_t> counts, function_ref<void(Exprs)> body);
  Value accumulate(ArrayRef<int64_t> counts, Value init,
                   function_ref<Value(Exprs, Value)> body);
  /// `room` is the result's count of tiles, where the steps may give fewer.
  Value collect(ArrayRef<int64_t> counts, function_ref<Value(Exprs)> body,
                Value onto = {}, int64_t room = 0);

  LoadOp load(Value source, ArrayRef<AffineExpr> index);
  StoreOp store(Value pages, ArrayRef<AffineExpr> index);
  /// These keep the element type, unless they are given one.
  UnpackOp unpack(Value pages, AffineExpr first,
                  std::optional<LaneType> lane = {}, int64_t count = 1);
  Value pack(Value tiles, std::optional<LaneType> lane = {});
  Value fill(TypedAttr value, LaneType lane, int64_t count = 1);
  Value zeros(int64_t count = 1) {
    return fill(getF32FloatAttr(0), LaneType::F32, count);
  }
  ApplyOp apply(Fn fn, ValueRange operands, LaneType lane);
  Value convert(Value tiles, LaneType lane);
  ProductOp product(Value sums, Value lhs, AffineExpr lhsTile, Value rhs,
                    AffineExpr rhsTile);

  /// Arithmetic on f32 that need not keep the sign of zero.
  Value applyPlain(Fn fn, Value x, Value y);
  Value mask(Value tile, ArrayRef<AffineExpr> index, ArrayRef<int64_t> size,
             TypedAttr value);

  /// `init` combined with each of `count` terms, in order.
  Value combine(int64_t count, Value init, Fn fn, bool plain,
                function_ref<Value(AffineExpr)> term);

  /// The cores in a row or a column of the team.
  int64_t countPeers(Line along);
  GatherOp gather(Value pages, Line along);
  /// Each tile of `pages`, combined with those of the other cores along `lines`
  /// of a team. They all get the same bits, unless it is only `forFirst`.
  Value combineInTeam(Value pages, Fn fn, bool plain, bool forFirst = false,
                      ArrayRef<Line> lines = {Line::Rows, Line::Columns});

  /// Makes a store of what all of a team have that of its first `member` alone.
  void leaveToFirst(Indexed store, AffineExpr member);

  /// Creates an op that has an index, from all its other operands.
  template <typename Op>
  Op indexed(TypeRange types, ValueRange operands, ArrayRef<AffineExpr> index) {
    Op op = Op::create(*this, types, operands);
    setIndex(op, index);
    return op;
  }

private:
  /// Gives a new loop its body, and leaves the builder there.
  Exprs enter(Loop loop, TypeRange carried);

  IndexDomain domain;
  SmallVector<Value> ivs;
  DenseMap<Value, AffineExpr> meanings;
};

} // namespace mlir::tt::tile
