// The reader feeds the rhs and the epilogue's inputs, as NoC 0 reads DRAM
// faster. The writer feeds the lhs, and stores the result. Blocks that overhang
// the matrix repeat its last tiles, and their stores are dropped.
#include "compiler/Transforms/Tile/BlockMatmul.h"

#include "compiler/Analysis/CostModel.h"
#include "compiler/Transforms/Tile/ProductGuard.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::tt::tile {
namespace {

/// A body for [batch..., i, j] that sums products over k, and then stores that
/// tile, perhaps after an epilogue.
struct Matmul {
  static std::optional<Matmul> match(ParallelOp parallel, TileBuilder &b);

  ForOp loop;
  LoadOp lhs;
  LoadOp rhs;
  /// A ProductOp or an ExactProductOp.
  Operation *product;
  StoreOp store;
};

/// The load of a factor that does not depend on `other`.
LoadOp matchFactor(Value factor, Value other) {
  if (auto unpack = factor.getDefiningOp<UnpackOp>();
      unpack && !unpack.getTransposed()) {
    factor = unpack.getPages();
  }
  auto load = factor.getDefiningOp<LoadOp>();
  return load && !llvm::is_contained(load.getIvs(), other) ? load : nullptr;
}

std::optional<Matmul> Matmul::match(ParallelOp parallel, TileBuilder &b) {
  auto loops = llvm::to_vector(parallel.getOps<ForOp>());
  auto stores = llvm::to_vector(parallel.getOps<StoreOp>());
  if (loops.size() != 1 || stores.size() != 1 || parallel.getIvs().size() < 2 ||
      loops[0].getCounts().size() != 1 || loops[0].getNumResults() != 1 ||
      llvm::any_of(*parallel.getBody(),
                   llvm::IsaPred<CollectOp, IfChangedOp, ProductOp>)) {
    return std::nullopt;
  }
  Matmul found{.loop = loops[0],
               .lhs = {},
               .rhs = {},
               .product = nullptr,
               .store = stores[0]};
  Block *body = found.loop.getBody();
  found.product = body->getTerminator()->getOperand(0).getDefiningOp();
  auto start = found.loop.getInits()[0].getDefiningOp<FillOp>();
  if (!isa_and_present<ProductOp, ExactProductOp>(found.product) ||
      found.product->getOperand(0) != found.loop.getCarried()[0] ||
      llvm::any_of(*body,
                   [&](Operation &op) {
                     return &op != found.product &&
                            !isa<LoadOp, UnpackOp, tile::YieldOp>(op);
                   }) ||
      !start || start.getValue() != b.getF32FloatAttr(0) ||
      start.getType().getCount() != 1 ||
      found.store.getPages().getType().getCount() != 1 ||
      !b.isIndexedBy(found.store, parallel) ||
      ArrayRef(found.store.getTileGrid()) != parallel.getCounts()) {
    return std::nullopt;
  }
  found.lhs =
      matchFactor(found.product->getOperand(1), parallel.getIvs().end()[-1]);
  found.rhs =
      matchFactor(found.product->getOperand(2), parallel.getIvs().end()[-2]);
  return found.lhs && found.rhs ? std::optional(found) : std::nullopt;
}

class Blocker {
public:
  Blocker(ProgramOp program, TileBuilder &b, Matmul matmul,
          const Target &target)
      : program(program), old(program.getParallel()), b(b), matmul(matmul),
        target(target), guard(b, program),
        isExact(isa<ExactProductOp>(matmul.product)),
        isGuarded(!isExact && !program.getFastMath()),
        rhsFormat(planRead(matmul.rhs, target).format) {}

  MatmulProblem describe() {
    ArrayRef<int64_t> grid = old.getCounts();
    int64_t partialBytes = getTileBytes(
        program.getNarrowDst() ? DataType::BFloat16 : DataType::Float32);
    // For the result, a subblock of sums, the guard's factor, and spills.
    int64_t reserved = 20 * getTileBytes(DataType::Float32);
    old.walk([&](LoadOp load) {
      TileRead read = planRead(load, target);
      reserved += read.getCacheBytes() + 2 * getTileBytes(read.format);
    });
    return {
        .batch = countElements(grid.drop_back(2)),
        .rows = grid.end()[-2],
        .cols = grid.back(),
        .depth = matmul.loop.getCounts()[0],
        .lhsTileBytes = getTileBytes(planRead(matmul.lhs, target).format),
        .rhsTileBytes = getTileBytes(rhsFormat),
        .resultTileBytes = getTileBytes(DeviceLayout(program.getType()).format),
        // The SFPU adds them up, from one copy into another.
        .partialTileBytes = isExact ? 2 * partialBytes : partialBytes,
        .isGuarded = isGuarded,
        .dstSlots = isExact ? 1 : program.getSlotCount(),
        .productCycles = estimateTileProduct(
            isExact ? std::nullopt
                    : std::optional(
                          static_cast<int64_t>(program.getMathFidelity()) + 1)),
        .l1Bytes = program.getL1Bytes(target) - reserved};
  }

  void block(const MatmulPlan &chosen) {
    plan = chosen;
    Shape panels(old.getCounts());
    panels.end()[-2] = plan.panelRows;
    panels.back() = plan.panelCols;
    int64_t items = countElements(panels);
    int64_t across = std::min(target.cols / plan.groupCols, items);
    int64_t down = std::min(target.rows / plan.groupRows,
                            llvm::divideCeilSigned(items, across));
    b.setInsertionPointAfter(old);
    b.parallel({items, plan.groupRows, plan.groupCols}, [&](const Exprs &at) {
       origin = splitIndex(at[0], panels);
       origin.end()[-2] =
           (origin.end()[-2] * plan.groupRows + at[1]) * plan.blockRows;
       origin.back() =
           (origin.back() * plan.groupCols + at[2]) * plan.blockCols;
       buildItem();
     }).setCores(Shape{down * plan.groupRows, across * plan.groupCols});
    old.erase();
  }

private:
  /// What the steps along K pass on. The first has none of it.
  struct State {
    Value sums = {};
    Value lhsFlags = {};
    Value rhsFlags = {};

    SmallVector<Value> list() const {
      return llvm::filter_to_vector(std::array{sums, lhsFlags, rhsFlags},
                                    [](Value value) { return !!value; });
    }
    static State of(SmallVector<Value> values) {
      values.resize(3);
      return {values[0], values[1], values[2]};
    }
  };

  /// One block of K, in L1.
  struct Step {
    AffineExpr firstK;
    int64_t depth;
    Value lhs;
    Value rhs;
  };

  /// The first and the last step differ from the rest, and so stand apart.
  void buildItem() {
    int64_t depth = matmul.loop.getCounts()[0];
    int64_t steps = llvm::divideCeilSigned(depth, plan.blockDepth);
    State state;
    if (steps > 1) {
      state = addStep(b.constant(0), state);
    }
    if (steps > 2) {
      state = State::of(b.loop(
          steps - 2, state.list(), [&](const Exprs &at, ValueRange carried) {
            return addStep((at[0] + 1) * plan.blockDepth, State::of(carried))
                .list();
          }));
    }
    int64_t done = (steps - 1) * plan.blockDepth;
    Step last = feed(b.constant(done), depth - done, state);
    b.loop(getSubblockGrid(),
           [&](const Exprs &at) { finishSubblock(last, state, at); });
  }

  Shape getSubblockGrid() const {
    return {plan.blockRows / plan.subblockRows,
            plan.blockCols / plan.subblockCols};
  }
  int64_t getSubblockTiles() const {
    return plan.subblockRows * plan.subblockCols;
  }

  /// Makes the old loops' variables stand for a tile of this core's block.
  void moveTo(AffineExpr row, AffineExpr column, AffineExpr k) {
    Exprs tile = origin;
    tile.end()[-2] = tile.end()[-2] + row;
    tile.back() = tile.back() + column;
    b.bind(old.getIvs(), tile);
    b.bind(matmul.loop.getIvs(), k);
  }

  /// The lhs is stored by rows, and the rhs by K.
  Value feedOperand(bool isLhs, AffineExpr firstK, int64_t depth) {
    int64_t width = isLhs ? plan.blockRows : plan.blockCols;
    Value block = b.collect(
        isLhs ? Shape{width, depth} : Shape{depth, width},
        [&](const Exprs &at) {
          isLhs ? moveTo(at[0], b.constant(0), firstK + at[1])
                : moveTo(b.constant(0), at[1], firstK + at[0]);
          IRMapping values;
          auto load =
              cast<LoadOp>(b.copy(*(isLhs ? matmul.lhs : matmul.rhs), values));
          load.setThread(isLhs ? Thread::Writer : Thread::Reader);
          return load;
        },
        /*onto=*/{}, width * plan.blockDepth);
    return (isLhs ? plan.groupCols : plan.groupRows) > 1
               ? MulticastOp::create(b, block,
                                     isLhs ? Line::Rows : Line::Columns)
               : block;
  }

  /// Brings in both operands, and updates the state's flags.
  Step feed(AffineExpr firstK, int64_t depth, State &state) {
    Value lhs = feedOperand(/*isLhs=*/true, firstK, depth);
    Value rhs = feedOperand(/*isLhs=*/false, firstK, depth);
    if (isGuarded) {
      state.lhsFlags = guard.flag(
          lhs, Line::Rows, plan.blockRows, depth, state.lhsFlags,
          [&](AffineExpr line, AffineExpr k) { return line * depth + k; });
    }
    // The host refuses to make block floats of what is not finite.
    if (isGuarded && !isBlockFloat(rhsFormat)) {
      Line lines = cast<ProductOp>(matmul.product).getTransposed()
                       ? Line::Rows
                       : Line::Columns;
      state.rhsFlags =
          guard.flag(rhs, lines, plan.blockCols, depth, state.rhsFlags,
                     [&](AffineExpr line, AffineExpr k) {
                       return k * plan.blockCols + line;
                     });
    }
    return {firstK, depth, lhs, rhs};
  }

  State addStep(AffineExpr firstK, State state) {
    Step step = feed(firstK, plan.blockDepth, state);
    // The packer adds to the earlier sums, where its rounding will do.
    Value onto = isExact ? Value() : state.sums;
    state.sums = b.collect(
        getSubblockGrid(),
        [&](const Exprs &at) {
          return b.pack(multiply(step, at, onto ? Value() : state.sums));
        },
        onto);
    return state;
  }

  /// The subblock `at`, for one step of K, plus any `earlier` sums.
  Value multiply(const Step &step, const Exprs &at, Value earlier) {
    int64_t count = getSubblockTiles();
    auto getEarlier = [&]() -> Value {
      return b.unpack(
          earlier, flattenIndex(b.getContext(), at, getSubblockGrid()) * count,
          LaneType::F32, count);
    };
    Value start = earlier && !isExact ? getEarlier() : b.zeros(count);
    Value sums = b.accumulate(
        step.depth, start, [&](const Exprs &k, Value soFar) -> Value {
          AffineExpr left = at[0] * (plan.subblockRows * step.depth) + k[0];
          AffineExpr right = k[0] * plan.blockCols + at[1] * plan.subblockCols;
          if (isExact) {
            moveTo(at[0], at[1], step.firstK + k[0]);
            IRMapping values;
            values.map(matmul.product->getOperand(0), soFar);
            values.map(matmul.product->getOperand(1),
                       b.unpack(step.lhs, left, LaneType::F32).getResult());
            values.map(matmul.product->getOperand(2),
                       b.unpack(step.rhs, right, LaneType::F32).getResult());
            return b.copy(*matmul.product, values)->getResult(0);
          }
          lastProduct = b.product(soFar, step.lhs, left, step.rhs, right);
          lastProduct.setTransposed(
              cast<ProductOp>(matmul.product).getTransposed());
          lastProduct.setColumns(plan.subblockCols);
          lastProduct.setStride(step.depth);
          return lastProduct;
        });
    // A step is summed on its own first, so that roundings do not pile up.
    return earlier && isExact
               ? b.apply(Fn::Add, {sums, getEarlier()}, LaneType::F32)
               : sums;
  }

  void finishSubblock(const Step &step, const State &state, const Exprs &at) {
    AffineExpr row = at[0] * plan.subblockRows;
    AffineExpr column = at[1] * plan.subblockCols;
    Value sums = multiply(step, at, state.sums);

    // A rounding to bf16 is the guard's last step too, and no epilogue.
    Value replaced = matmul.loop.getResult(0);
    auto rounding = replaced.hasOneUse()
                        ? dyn_cast<ApplyOp>(*replaced.user_begin())
                        : nullptr;
    if (rounding && rounding.getFn() == Fn::Typecast &&
        rounding.getType().getLane() == LaneType::BF16) {
      replaced = rounding;
    }
    LaneType lane = getDstType(replaced).getLane();
    sums =
        isGuarded
            ? FinishOp::create(b, b.getType<DstType>(lane, getSubblockTiles()),
                               guard.spoil(sums, lastProduct, state.lhsFlags,
                                           row, state.rhsFlags, column),
                               IntegerAttr())
            : b.convert(sums, lane);

    IRMapping values;
    auto pack = matmul.store.getPages().getDefiningOp<PackOp>();
    if (pack && pack.getInput() == replaced) {
      moveTo(row, column, b.constant(0));
      values.map(pack.getResult(), b.pack(sums, pack.getType().getLane()));
      cast<StoreOp>(b.copy(*matmul.store, values))
          .setColumns(plan.subblockCols);
      return;
    }
    // The epilogue needs slots of its own, so the sums wait in L1.
    Value waiting = b.pack(sums);
    b.loop({plan.subblockRows, plan.subblockCols}, [&](const Exprs &within) {
      moveTo(row + within[0], column + within[1], b.constant(0));
      values.map(replaced,
                 b.unpack(waiting, within[0] * plan.subblockCols + within[1])
                     .getResult());
      for (Operation &op : old.getBody()->without_terminator()) {
        if (&op != matmul.loop && &op != replaced.getDefiningOp()) {
          b.copy(op, values);
        }
      }
    });
  }

  ProgramOp program;
  ParallelOp old;
  TileBuilder &b;
  Matmul matmul;
  const Target &target;
  ProductGuard guard;
  bool isExact;
  bool isGuarded;
  DataType rhsFormat;
  MatmulPlan plan = {};
  /// The first tile of this core's block of the result.
  Exprs origin;
  ProductOp lastProduct;
};

} // namespace

FailureOr<bool> blockMatmul(ProgramOp program, const Target &target,
                            MatmulPlans &plans) {
  TileBuilder b(program);
  std::optional<Matmul> matmul = Matmul::match(program.getParallel(), b);
  if (!matmul) {
    return false;
  }
  Blocker blocker(program, b, *matmul, target);
  MatmulProblem problem = blocker.describe();
  auto [plan, isNew] = plans.try_emplace(problem);
  if (isNew) {
    plan->second = MatmulPlan::choose(problem, target);
  }
  if (!plan->second) {
    return program.emitError() << "no blocking of this matmul fits the "
                               << std::max<int64_t>(problem.l1Bytes, 0)
                               << " bytes that are left of L1";
  }
  blocker.block(*plan->second);
  return true;
}

} // namespace mlir::tt::tile
