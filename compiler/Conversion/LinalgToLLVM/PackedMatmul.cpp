// Blocks of both operands are copied to buffers of a fixed size, whatever their
// type and order, so that one routine does all the arithmetic in f32, and one
// in f64.

#include "compiler/Conversion/LinalgToLLVM/LinalgToLLVM.h"
#include "compiler/Conversion/LinalgToLLVM/Steps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tt::cpu {

/// A tile of f32 sums fills 24 of AVX-512's 32 registers, and a strip of it 12
/// of AVX2's 16.
constexpr int64_t kTileRows = 6;
constexpr int64_t kTileColumns = 64;
constexpr int64_t kStripColumns = 16;
/// Both blocks stay in L2.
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
    multiplyStrips = getTileRoutine(symbols, /*isWide=*/false);
    multiplyWide = getTileRoutine(symbols, /*isWide=*/true);
    hasWideVectors = testForWideVectors(symbols);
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
  VectorType getRowType() { return VectorType::get(kStripColumns, type); }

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
        auto callTo = [&](func::FuncOp routine) {
          return [&, routine](OpBuilder &, Location) {
            func::CallOp::create(b, routine,
                                 ValueRange{left, right, sums, row, column,
                                            tileColumns.length, depth});
            scf::YieldOp::create(b);
          };
        };
        scf::IfOp::create(b, hasWideVectors, callTo(multiplyWide),
                          callTo(multiplyStrips));
        repeat(tileRows.length, 1, [&](Value i) {
          split(tileColumns, kStripColumns, [&](Span strip, Value first) {
            addRow(i, first, add(tileRows.start, i), strip);
          });
        });
      });
    });
  }

  /// Adds row `i` of the tile's sums, from column `first`, to the result.
  void addRow(Value i, Value first, Value row, Span columns) {
    Value result = op.getDpsInits()[0];
    auto place = [&](Value column) {
      SmallVector<Value> at(index.begin(), index.begin() + m);
      at.append({row, column});
      return at;
    };
    auto addVector = [&](OpBuilder &, Location) {
      Value old =
          vector::LoadOp::create(b, getRowType(), result, place(columns.start));
      Value more =
          vector::LoadOp::create(b, getRowType(), sums, ValueRange{i, first});
      vector::StoreOp::create(b, arith::AddFOp::create(b, old, more), result,
                              place(columns.start));
      scf::YieldOp::create(b);
    };
    auto addElements = [&](OpBuilder &, Location) {
      repeat(columns.length, 1, [&](Value j) {
        SmallVector<Value> at = place(add(columns.start, j));
        Value old = memref::LoadOp::create(b, result, at);
        Value more =
            memref::LoadOp::create(b, sums, ValueRange{i, add(first, j)});
        memref::StoreOp::create(b, arith::AddFOp::create(b, old, more), result,
                                at);
      });
      scf::YieldOp::create(b);
    };
    Value isWhole = arith::CmpIOp::create(
        b, arith::CmpIPredicate::eq, columns.length, constant(kStripColumns));
    scf::IfOp::create(b, isWhole, addVector, addElements);
  }

  Value testForWideVectors(SymbolTable &symbols) {
    auto test = symbols.lookup<func::FuncOp>(kHasWideVectors);
    if (!test) {
      test = func::FuncOp::create(b.getLoc(), kHasWideVectors,
                                  b.getFunctionType({}, b.getI1Type()));
      test.setPrivate();
      symbols.insert(test);
    }
    return func::CallOp::create(b, test).getResult(0);
  }

  /// `(left, right, sums, row, column, columns, depth)` sets `sums` to one tile
  /// of the blocks' product. Both widths give the same bits.
  func::FuncOp getTileRoutine(SymbolTable &symbols, bool isWide) {
    std::string name = llvm::formatv("tilewright.multiply_tile_{0}{1}", type,
                                     isWide ? kWideSuffix : StringLiteral(""));
    if (auto existing = symbols.lookup<func::FuncOp>(name)) {
      return existing;
    }
    Type size = b.getIndexType();
    auto routine = func::FuncOp::create(
        b.getLoc(), name,
        b.getFunctionType({left.getType(), right.getType(), sums.getType(),
                           size, size, size, size},
                          {}));
    routine.setPrivate();
    symbols.insert(routine);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(routine.addEntryBlock());
    ValueRange given = routine.getArguments();
    int64_t width =
        (isWide ? kTileColumns : kStripColumns) / (type.isF32() ? 1 : 2);
    auto rowType = VectorType::get(width, type);
    repeat(given[5], width, [&](Value first) {
      SmallVector<Value> zeros(
          kTileRows, arith::ConstantOp::create(b, b.getZeroAttr(rowType)));
      Value column = add(given[4], first);
      auto loop = scf::ForOp::create(
          b, constant(0), given[6], constant(1), zeros,
          [&](OpBuilder &, Location, Value depth, ValueRange partial) {
            Value row = vector::LoadOp::create(b, rowType, given[1],
                                               ValueRange{depth, column});
            SmallVector<Value> next;
            for (auto [i, sum] : llvm::enumerate(partial)) {
              Value factor = memref::LoadOp::create(
                  b, given[0], ValueRange{add(given[3], constant(i)), depth});
              next.push_back(vector::FMAOp::create(
                  b, vector::BroadcastOp::create(b, rowType, factor), row,
                  sum));
            }
            scf::YieldOp::create(b, next);
          });
      for (auto [i, sum] : llvm::enumerate(loop.getResults())) {
        vector::StoreOp::create(b, sum, given[2],
                                ValueRange{constant(i), first});
      }
    });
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
  func::FuncOp multiplyStrips, multiplyWide;
  Value hasWideVectors;
};

} // namespace

void lowerPackedMatmul(linalg::LinalgOp op, SymbolTable &symbols) {
  MatmulBuilder(op).build(symbols);
  op->erase();
}

} // namespace mlir::tt::cpu
