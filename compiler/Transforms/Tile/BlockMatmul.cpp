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
/// tile, perhaps after an epilogue. Several sums share their lhs.
struct Matmul {
  static std::optional<Matmul> match(ParallelOp parallel, TileBuilder &b);

  struct Sum {
    /// A ProductOp or an ExactProductOp.
    Operation *product;
    LoadOp rhs;
  };

  ForOp loop;
  LoadOp lhs;
  SmallVector<Sum, 1> sums;
  /// A StoreOp or a ScatterOp.
  Indexed store;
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
  auto stores =
      llvm::filter_to_vector(llvm::make_pointer_range(*parallel.getBody()),
                             llvm::IsaPred<StoreOp, ScatterOp>);
  if (loops.size() != 1 || stores.size() != 1 || parallel.getIvs().size() < 2 ||
      loops[0].getCounts().size() != 1 || loops[0].getNumResults() == 0 ||
      llvm::any_of(*parallel.getBody(),
                   llvm::IsaPred<CollectOp, IfChangedOp, ProductOp>) ||
      getPagesType(stores[0]->getOperand(0)).getCount() != 1 ||
      !b.isIndexedBy(cast<Indexed>(stores[0]), parallel) ||
      ArrayRef(getStoredGrid(stores[0])) != parallel.getCounts()) {
    return std::nullopt;
  }
  Matmul found{loops[0], {}, {}, cast<Indexed>(stores[0])};
  Block *body = found.loop.getBody();
  for (auto [init, carried, next] :
       llvm::zip(found.loop.getInits(), found.loop.getCarried(),
                 body->getTerminator()->getOperands())) {
    Operation *product = next.getDefiningOp();
    auto start = init.getDefiningOp<FillOp>();
    bool isSum = isa_and_present<ProductOp>(product) ||
                 (isa_and_present<ExactProductOp>(product) &&
                  found.loop.getNumResults() == 1);
    if (!isSum || product->getOperand(0) != carried || !start ||
        start.getValue() != b.getF32FloatAttr(0) ||
        start.getType().getCount() != 1) {
      return std::nullopt;
    }
    LoadOp lhs =
        matchFactor(product->getOperand(1), parallel.getIvs().end()[-1]);
    LoadOp rhs =
        matchFactor(product->getOperand(2), parallel.getIvs().end()[-2]);
    if (!lhs || !rhs || (found.lhs && found.lhs != lhs)) {
      return std::nullopt;
    }
    found.lhs = lhs;
    found.sums.push_back({product, rhs});
  }
  auto others = llvm::count_if(
      *body, std::not_fn(llvm::IsaPred<LoadOp, UnpackOp, tile::YieldOp>));
  return others == std::ssize(found.sums) ? std::optional(found) : std::nullopt;
}

class Blocker {
public:
  Blocker(ProgramOp program, TileBuilder &b, const Matmul &matmul,
          const Target &target)
      : program(program), old(program.getParallel()), b(b), matmul(matmul),
        target(target), guard(b, program), count(std::ssize(matmul.sums)),
        isExact(isa<ExactProductOp>(matmul.sums[0].product)),
        isGuarded(!isExact && !program.getFastMath()) {}

  MatmulProblem describe() {
    ArrayRef<int64_t> grid = old.getCounts();
    int64_t partialBytes = getTileBytes(
        program.getNarrowDst() ? DataType::BFloat16 : DataType::Float32);
    // For the result, the guard's factor, spills, and a subblock of each sum.
    int64_t reserved = (16 + 4 * count) * getTileBytes(DataType::Float32);
    old.walk([&](LoadOp load) {
      TileRead read = planRead(load, target);
      reserved += read.getCacheBytes() + 2 * getTileBytes(read.format);
    });
    int64_t rhsBytes = 0;
    for (const Matmul::Sum &sum : matmul.sums) {
      rhsBytes += getTileBytes(planRead(sum.rhs, target).format);
    }
    return {
        .sums = count,
        .batch = countElements(grid.drop_back(2)),
        .rows = grid.end()[-2],
        .cols = grid.back(),
        .depth = matmul.loop.getCounts()[0],
        .lhsTileBytes = getTileBytes(planRead(matmul.lhs, target).format),
        .rhsTileBytes = rhsBytes,
        .resultTileBytes = getTileBytes(DeviceLayout(program.getType()).format),
        // The SFPU adds them up, from one copy into another.
        .partialTileBytes = (isExact ? 2 : count) * partialBytes,
        .isGuarded = isGuarded,
        .guardedRhs = llvm::count_if(
            matmul.sums,
            [&](const Matmul::Sum &sum) { return guardsRhs(sum); }),
        .dstSlots = isExact ? 1 : program.getSlotCount(),
        .productCycles =
            static_cast<double>(count) *
            estimateTileProduct(
                isExact
                    ? std::nullopt
                    : std::optional(
                          static_cast<int64_t>(program.getMathFidelity()) + 1)),
        .l1Bytes = program.getL1Bytes(target) - reserved};
  }

  void block(const MatmulPlan &chosen) {
    plan = chosen;
    MatmulProblem problem = describe();
    checkedRows = plan.countCheckedRows(problem);
    checkedCols = plan.countCheckedCols(problem);
    readsMoreLhs = plan.groupRows * plan.blockRows * problem.lhsTileBytes >
                   plan.groupCols * plan.blockCols * problem.rhsTileBytes;
    Shape panels(old.getCounts());
    panels.end()[-2] = plan.panelRows;
    panels.back() = plan.panelCols;
    int64_t items = countElements(panels);
    Team team{plan.groupRows, plan.groupCols};
    b.setInsertionPointAfter(old);
    b.parallel({items, team.rows, team.cols}, team.getCores(items, target),
               [&](const Exprs &at) {
                 origin = splitIndex(at[0], panels);
                 origin.end()[-2] =
                     (origin.end()[-2] * plan.groupRows + at[1]) *
                     plan.blockRows;
                 origin.back() =
                     (origin.back() * plan.groupCols + at[2]) * plan.blockCols;
                 place = {at[1], at[2]};
                 buildItem();
               });
    old.erase();
  }

private:
  /// What the steps along K pass on. The first has none of it.
  struct State {
    explicit State(size_t count) : sums(count), rhsFlags(count) {}

    /// Those that there are.
    SmallVector<Value *> list() {
      auto all = llvm::to_vector(llvm::make_pointer_range(
          llvm::concat<Value>(sums, MutableArrayRef(lhsFlags), rhsFlags)));
      llvm::erase_if(all, [](Value *value) { return !*value; });
      return all;
    }
    SmallVector<Value> get() {
      return llvm::to_vector(llvm::make_pointee_range(list()));
    }
    void set(ValueRange values) {
      for (auto [own, value] : llvm::zip_equal(list(), values)) {
        *own = value;
      }
    }

    SmallVector<Value> sums;
    Value lhsFlags;
    SmallVector<Value> rhsFlags;
  };

  /// One block of K, in L1.
  struct Step {
    AffineExpr firstK;
    int64_t depth;
    Value lhs;
    SmallVector<Value> rhs;
  };

  /// The host refuses to make block floats of what is not finite.
  bool guardsRhs(const Matmul::Sum &sum) const {
    return isGuarded && !cast<ProductOp>(sum.product).getUncheckedRhs() &&
           !isBlockFloat(planRead(sum.rhs, target).format);
  }

  /// The first and the last step differ from the rest, and so stand apart.
  void buildItem() {
    int64_t depth = matmul.loop.getCounts()[0];
    int64_t steps = llvm::divideCeilSigned(depth, plan.blockDepth);
    State state(count);
    if (steps > 1) {
      addStep(b.constant(0), state);
    }
    if (steps > 2) {
      state.set(b.loop(steps - 2, state.get(),
                       [&](const Exprs &at, ValueRange carried) {
                         state.set(carried);
                         addStep((at[0] + 1) * plan.blockDepth, state);
                         return state.get();
                       }));
    }
    int64_t done = (steps - 1) * plan.blockDepth;
    Step last = feed(b.constant(done), depth - done, state);
    if (checkedRows < plan.blockRows) {
      state.lhsFlags = guard.share(state.lhsFlags, Line::Rows, plan.blockRows);
    }
    if (checkedCols < plan.blockCols) {
      state.rhsFlags[0] =
          guard.share(state.rhsFlags[0], Line::Columns, plan.blockCols);
    }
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
  Value feedOperand(LoadOp operand, AffineExpr firstK, int64_t depth) {
    bool isLhs = operand == matmul.lhs;
    int64_t width = isLhs ? plan.blockRows : plan.blockCols;
    Value block = b.collect(
        isLhs ? Shape{width, depth} : Shape{depth, width},
        [&](const Exprs &at) {
          isLhs ? moveTo(at[0], b.constant(0), firstK + at[1])
                : moveTo(b.constant(0), at[1], firstK + at[0]);
          IRMapping values;
          auto load = cast<LoadOp>(b.copy(*operand, values));
          load.setThread(isLhs == readsMoreLhs ? Thread::Reader
                                               : Thread::Writer);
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
    Step step{firstK, depth, feedOperand(matmul.lhs, firstK, depth), {}};
    for (const Matmul::Sum &sum : matmul.sums) {
      step.rhs.push_back(feedOperand(sum.rhs, firstK, depth));
    }
    if (isGuarded) {
      state.lhsFlags = guard.flag(
          step.lhs, Line::Rows, checkedRows, depth, state.lhsFlags,
          [&](AffineExpr line, AffineExpr k) {
            return (place[1] * checkedRows + line) % plan.blockRows * depth + k;
          });
    }
    for (auto [sum, rhs, flags] :
         llvm::zip(matmul.sums, step.rhs, state.rhsFlags)) {
      if (guardsRhs(sum)) {
        bool turned = cast<ProductOp>(sum.product).getTransposed();
        flags = guard.flag(
            rhs, turned ? Line::Rows : Line::Columns, checkedCols, depth, flags,
            [&](AffineExpr line, AffineExpr k) {
              return k * plan.blockCols +
                     (place[0] * checkedCols + line) % plan.blockCols;
            });
      }
    }
    return step;
  }

  void addStep(AffineExpr firstK, State &state) {
    Step step = feed(firstK, plan.blockDepth, state);
    for (auto [which, sums] : llvm::enumerate(state.sums)) {
      // The packer adds to the earlier sums, where its rounding will do.
      Value onto = isExact ? Value() : sums;
      sums = b.collect(
          getSubblockGrid(),
          [&](const Exprs &at) {
            return b.pack(multiply(step, which, at, onto ? Value() : sums));
          },
          onto);
    }
  }

  /// The subblock `at`, for one step of K, plus any `earlier` sums.
  Value multiply(const Step &step, size_t which, const Exprs &at,
                 Value earlier) {
    Operation *product = matmul.sums[which].product;
    int64_t tiles = getSubblockTiles();
    auto getEarlier = [&]() -> Value {
      return b.unpack(
          earlier, flattenIndex(b.getContext(), at, getSubblockGrid()) * tiles,
          LaneType::F32, tiles);
    };
    Value start = earlier && !isExact ? getEarlier() : b.zeros(tiles);
    Value sums = b.accumulate(
        step.depth, start, [&](const Exprs &k, Value soFar) -> Value {
          AffineExpr left = at[0] * (plan.subblockRows * step.depth) + k[0];
          AffineExpr right = k[0] * plan.blockCols + at[1] * plan.subblockCols;
          if (isExact) {
            moveTo(at[0], at[1], step.firstK + k[0]);
            IRMapping values;
            values.map(product->getOperand(0), soFar);
            values.map(product->getOperand(1),
                       b.unpack(step.lhs, left, LaneType::F32).getResult());
            values.map(
                product->getOperand(2),
                b.unpack(step.rhs[which], right, LaneType::F32).getResult());
            return b.copy(*product, values)->getResult(0);
          }
          lastProduct =
              b.product(soFar, step.lhs, left, step.rhs[which], right);
          lastProduct.setTransposed(cast<ProductOp>(product).getTransposed());
          lastProduct.setColumns(plan.subblockCols);
          lastProduct.setStride(step.depth);
          return lastProduct;
        });
    // A step is summed on its own first, so that roundings do not pile up.
    return earlier && isExact
               ? b.apply(Fn::Add, {sums, getEarlier()}, LaneType::F32)
               : sums;
  }

  /// The old value that a sum stands for. A rounding to bf16 is the guard's
  /// last step too, and no epilogue.
  Value getFinished(size_t which) {
    Value sum = matmul.loop.getResult(which);
    auto rounding =
        sum.hasOneUse() ? dyn_cast<ApplyOp>(*sum.user_begin()) : nullptr;
    return rounding && rounding.getFn() == Fn::Typecast &&
                   rounding.getType().getLane() == LaneType::BF16
               ? rounding.getResult()
               : sum;
  }

  void finishSubblock(const Step &step, const State &state, const Exprs &at) {
    AffineExpr row = at[0] * plan.subblockRows;
    AffineExpr column = at[1] * plan.subblockCols;
    auto finish = [&](size_t which) -> Value {
      Value sums = multiply(step, which, at, state.sums[which]);
      LaneType lane = getDstType(getFinished(which)).getLane();
      return isGuarded ? FinishOp::create(
                             b, b.getType<DstType>(lane, getSubblockTiles()),
                             guard.spoil(sums, lastProduct, state.lhsFlags, row,
                                         state.rhsFlags[which], column),
                             IntegerAttr())
                       : b.convert(sums, lane);
    };
    IRMapping values;
    auto pack = matmul.store->getOperand(0).getDefiningOp<PackOp>();
    if (isa<StoreOp>(matmul.store) && pack &&
        pack.getInput() == getFinished(0)) {
      values.map(pack.getResult(), b.pack(finish(0), pack.getType().getLane()));
      moveTo(row, column, b.constant(0));
      cast<StoreOp>(b.copy(*matmul.store, values))
          .setColumns(plan.subblockCols);
      return;
    }
    // The epilogue needs slots of its own, so the sums wait in L1.
    auto waiting = llvm::map_to_vector(
        llvm::seq(count), [&](size_t which) { return b.pack(finish(which)); });
    b.loop({plan.subblockRows, plan.subblockCols}, [&](const Exprs &within) {
      moveTo(row + within[0], column + within[1], b.constant(0));
      for (auto [which, pages] : llvm::enumerate(waiting)) {
        values.map(getFinished(which),
                   b.unpack(pages, within[0] * plan.subblockCols + within[1])
                       .getResult());
      }
      for (Operation &op : old.getBody()->without_terminator()) {
        if (&op != matmul.loop &&
            (op.getNumResults() == 0 || !values.contains(op.getResult(0)))) {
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
  /// Of the sums.
  int64_t count;
  bool isExact;
  bool isGuarded;
  MatmulPlan plan = {};
  /// The larger operand goes to the reader, whose NoC is the faster from DRAM.
  bool readsMoreLhs = false;
  /// The first tile of this core's block of the result.
  Exprs origin;
  /// This core's row and column in its team.
  Exprs place;
  int64_t checkedRows = 0;
  int64_t checkedCols = 0;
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
