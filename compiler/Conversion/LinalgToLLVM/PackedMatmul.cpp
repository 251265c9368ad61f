// Blocks of both operands are copied to buffers of a fixed size, whatever their
// type and order, so that one routine does all the arithmetic in f32, and one
// in f64.

#include "compiler/Conversion/LinalgToLLVM/Steps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tt::cpu {

/// A tile of sums fills 12 of AVX2's 16 registers.
constexpr int64_t kTileRows = 6;
constexpr int64_t kTileColumns = 16;
/// A tile's columns of the right block stay in L1, and both blocks in L2.
constexpr int64_t kBlockRows = 96;
constexpr int64_t kBlockColumns = 256;
constexpr int64_t kBlockDepth = 256;
/// Keeps a block's rows from falling into the same cache sets.
constexpr int64_t kRowPadding = 16;

bool isPackableMatmul(linalg::LinalgOp op) {
  unsigned loops = op.getNumLoops();
  if (loops < 3 || op.getNumDpsInputs() != 2 || op.getNumDpsInits() != 1 ||
      op.hasDynamicShape()) {
    return false;
  }
  Block &body = *op.getBlock();
  auto sum = body.getTerminator()->getOperand(0).getDefiningOp<arith::AddFOp>();
  auto product = sum ? sum.getRhs().getDefiningOp<arith::MulFOp>() : nullptr;
  auto isInput = [&](Value factor, unsigned i) {
    auto widened = factor.getDefiningOp<arith::ExtFOp>();
    return (widened ? widened.getIn() : factor) == body.getArgument(i);
  };
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  return product && (sum.getType().isF32() || sum.getType().isF64()) &&
         sum.getLhs() == body.getArgument(2) && isInput(product.getLhs(), 0) &&
         isInput(product.getRhs(), 1) && !maps[0].isFunctionOfDim(loops - 2) &&
         !maps[1].isFunctionOfDim(loops - 3) &&
         maps[2] == AffineMap::getMultiDimIdentityMap(loops, op.getContext())
                        .getMajorSubMap(loops - 1);
}

namespace {

class MatmulBuilder {
public:
  explicit MatmulBuilder(linalg::LinalgOp op)
      : b(op.getLoc(), op), op(op),
        type(getElementTypeOrSelf(op.getDpsInits()[0])),
        lengths(op.getStaticLoopRanges()), m(lengths.size() - 3), n(m + 1),
        k(m + 2), index(lengths.size()) {}

  void build(SymbolTable &symbols) {
    left = allocate(kBlockRows, kBlockDepth + kRowPadding);
    right = allocate(kBlockDepth, kBlockColumns + kRowPadding);
    sums = allocate(kTileRows, kTileColumns);
    multiplyTile = getTileRoutine(symbols);
    multiplyBatches(0);
    for (Value buffer : {left, right, sums}) {
      memref::DeallocOp::create(b, buffer);
    }
  }

private:
  /// A part of one loop's range.
  struct Span {
    unsigned loop;
    Value start;
    Value length;
  };

  Value constant(int64_t value) {
    return arith::ConstantIndexOp::create(b, value);
  }
  Value add(Value x, Value y) { return arith::AddIOp::create(b, x, y); }
  VectorType getRowType() { return VectorType::get(kTileColumns, type); }

  /// Tiles at an edge multiply stale elements too, whose sums are never read.
  Value allocate(int64_t rows, int64_t columns) {
    return memref::AllocOp::create(b, MemRefType::get({rows, columns}, type),
                                   b.getI64IntegerAttr(64));
  }

  void repeat(Value count, int64_t step, function_ref<void(Value)> body) {
    Value first = constant(0);
    auto loop = scf::ForOp::create(b, first, count, constant(step));
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(loop.getBody());
    body(loop.getInductionVar());
  }

  /// Cuts `whole` into spans of up to `step`; `body` also gets their offsets.
  void split(Span whole, int64_t step, function_ref<void(Span, Value)> body) {
    repeat(whole.length, step, [&](Value offset) {
      Value rest = arith::SubIOp::create(b, whole.length, offset);
      body({whole.loop, add(whole.start, offset),
            arith::MinSIOp::create(b, rest, constant(step))},
           offset);
    });
  }

  void split(unsigned loop, int64_t step, function_ref<void(Span)> body) {
    split({loop, constant(0), constant(lengths[loop])}, step,
          [&](Span part, Value) { body(part); });
  }

  /// The index of an operand's element at the loops' current indices.
  SmallVector<Value> locate(unsigned operand) {
    AffineMap map = op.getIndexingMapsArray()[operand];
    return llvm::map_to_vector(
        llvm::seq(map.getNumResults()), [&](unsigned i) -> Value {
          return affine::AffineApplyOp::create(b, map.getSubMap(i), index);
        });
  }

  /// Copies a block of an input, reading it in the order in which it is stored.
  void pack(unsigned operand, Span rows, Span columns, Value block) {
    ArrayRef<AffineExpr> axes = op.getIndexingMapsArray()[operand].getResults();
    bool transposed = !axes.empty() && axes.back().isFunctionOfDim(rows.loop);
    Span outer = transposed ? columns : rows;
    Span inner = transposed ? rows : columns;
    repeat(outer.length, 1, [&](Value i) {
      repeat(inner.length, 1, [&](Value j) {
        std::fill(index.begin() + m, index.end(), constant(0));
        index[outer.loop] = add(outer.start, i);
        index[inner.loop] = add(inner.start, j);
        Value element =
            memref::LoadOp::create(b, op->getOperand(operand), locate(operand));
        if (element.getType() != type) {
          element = arith::ExtFOp::create(b, type, element);
        }
        memref::StoreOp::create(
            b, element, block,
            ValueRange{transposed ? j : i, transposed ? i : j});
      });
    });
  }

  void multiplyBatches(unsigned loop) {
    if (loop < m) {
      return repeat(constant(lengths[loop]), 1, [&](Value batch) {
        index[loop] = batch;
        multiplyBatches(loop + 1);
      });
    }
    split(n, kBlockColumns, [&](Span columns) {
      split(k, kBlockDepth, [&](Span depth) {
        pack(1, depth, columns, right);
        split(m, kBlockRows, [&](Span rows) {
          pack(0, rows, depth, left);
          multiplyBlocks(rows, columns, depth.length);
        });
      });
    });
  }

  void multiplyBlocks(Span rows, Span columns, Value depth) {
    split(columns, kTileColumns, [&](Span tileColumns, Value column) {
      split(rows, kTileRows, [&](Span tileRows, Value row) {
        func::CallOp::create(b, multiplyTile,
                             ValueRange{left, right, sums, row, column, depth});
        repeat(tileRows.length, 1, [&](Value i) {
          addRow(i, add(tileRows.start, i), tileColumns);
        });
      });
    });
  }

  /// Adds row `i` of the tile's sums to the result.
  void addRow(Value i, Value row, Span columns) {
    Value result = op.getDpsInits()[0];
    auto place = [&](Value column) {
      SmallVector<Value> at(index.begin(), index.begin() + m);
      at.append({row, column});
      return at;
    };
    auto addVector = [&](OpBuilder &, Location) {
      Value old =
          vector::LoadOp::create(b, getRowType(), result, place(columns.start));
      Value more = vector::LoadOp::create(b, getRowType(), sums,
                                          ValueRange{i, constant(0)});
      vector::StoreOp::create(b, arith::AddFOp::create(b, old, more), result,
                              place(columns.start));
      scf::YieldOp::create(b);
    };
    auto addElements = [&](OpBuilder &, Location) {
      repeat(columns.length, 1, [&](Value j) {
        SmallVector<Value> at = place(add(columns.start, j));
        Value old = memref::LoadOp::create(b, result, at);
        Value more = memref::LoadOp::create(b, sums, ValueRange{i, j});
        memref::StoreOp::create(b, arith::AddFOp::create(b, old, more), result,
                                at);
      });
      scf::YieldOp::create(b);
    };
    Value isWhole = arith::CmpIOp::create(
        b, arith::CmpIPredicate::eq, columns.length, constant(kTileColumns));
    scf::IfOp::create(b, isWhole, addVector, addElements);
  }

  /// `(left, right, sums, row, column, depth)` sets `sums` to one tile of the
  /// blocks' product.
  func::FuncOp getTileRoutine(SymbolTable &symbols) {
    StringRef name = type.isF32() ? "tilewright.multiply_tile"
                                  : "tilewright.multiply_tile_f64";
    if (auto existing = symbols.lookup<func::FuncOp>(name)) {
      return existing;
    }
    Type size = b.getIndexType();
    auto routine = func::FuncOp::create(
        b.getLoc(), name,
        b.getFunctionType(
            {left.getType(), right.getType(), sums.getType(), size, size, size},
            {}));
    routine.setPrivate();
    symbols.insert(routine);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(routine.addEntryBlock());
    ValueRange given = routine.getArguments();
    Value zero = constant(0);
    SmallVector<Value> zeros(
        kTileRows, arith::ConstantOp::create(b, b.getZeroAttr(getRowType())));
    auto loop = scf::ForOp::create(
        b, zero, given[5], constant(1), zeros,
        [&](OpBuilder &, Location, Value depth, ValueRange partial) {
          Value row = vector::LoadOp::create(b, getRowType(), given[1],
                                             ValueRange{depth, given[4]});
          SmallVector<Value> next;
          for (auto [i, sum] : llvm::enumerate(partial)) {
            Value factor = memref::LoadOp::create(
                b, given[0], ValueRange{add(given[3], constant(i)), depth});
            next.push_back(vector::FMAOp::create(
                b, vector::BroadcastOp::create(b, getRowType(), factor), row,
                sum));
          }
          scf::YieldOp::create(b, next);
        });
    for (auto [i, sum] : llvm::enumerate(loop.getResults())) {
      vector::StoreOp::create(b, sum, given[2], ValueRange{constant(i), zero});
    }
    func::ReturnOp::create(b);
    return routine;
  }

  ImplicitLocOpBuilder b;
  linalg::LinalgOp op;
  /// Of the sums.
  Type type;
  SmallVector<int64_t> lengths;
  /// The loops over rows, columns and depth.
  unsigned m, n, k;
  SmallVector<Value> index;
  Value left, right, sums;
  func::FuncOp multiplyTile;
};

} // namespace

void lowerPackedMatmul(linalg::LinalgOp op, SymbolTable &symbols) {
  MatmulBuilder(op).build(symbols);
  op->erase();
}

} // namespace mlir::tt::cpu
