// The reader feeds the larger operand, as NoC 0 reads DRAM faster. The writer
// feeds the other, and stores the result. Blocks that overhang
// the matrix are filled with zeros, and their stores are dropped.
#include "compiler/Transforms/Tile/BlockMatmul.h"

#include "compiler/Analysis/CostModel.h"
#include "compiler/Transforms/Tile/Epilogue.h"
#include "compiler/Transforms/Tile/ProductGuard.h"
#include "compiler/Transforms/Tile/ReadAhead.h"

namespace mlir::tt::tile {
namespace {

/// What a prologue may take of L1 to read its rows ahead.
constexpr int64_t kPrologueBytes = 128 * 1024;

/// The share of a tensor that each row of cores holds, if it is in runs.
double findBand(const DeviceLayout &layout, const Target &target) {
  return double(layout.run * target.cols) / double(layout.getPageCount());
}

class Blocker {
public:
  Blocker(ProgramOp program, TileBuilder &b, const Matmul &matmul,
          const Target &target)
      : program(program), old(program.getParallel()), b(b), matmul(matmul),
        target(target), guard(b, program),
        epilogue(b, matmul,
                 [this](AffineExpr row, AffineExpr column) {
                   moveTo(row, column, this->b.constant(0));
                 }),
        count(std::ssize(matmul.sums)),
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
      reserved += read.getCacheBytes() + 4 * getTileBytes(read.format);
    });
    int64_t tiles = matmul.loop.getCounts()[0];
    std::optional<TileRead> lhs;
    if (matmul.lhs) {
      lhs = planRead(matmul.lhs, target);
    } else {
      // Each core packs its share of the lhs, and gathers it all.
      reserved += 2 * kPrologueBytes +
                  2 * (tiles + target.cols) * getTileBytes(DataType::BFloat16);
    }
    Value source = lhs ? lhs->pieces[0].place.tensor : nullptr;
    DeviceLayout result(program.getType());
    int64_t rhsBytes = 0;
    for (const Matmul::Sum &sum : matmul.sums) {
      rhsBytes += getTileBytes(planRead(sum.rhs, target).format);
    }
    return {
        .sums = count,
        .batch = countElements(grid.drop_back(2)),
        .rows = grid.end()[-2],
        .cols = grid.back(),
        .depth = tiles,
        .height = std::min(atLeast2D(result.shape).end()[-2], kTileSide),
        .computesLhs = !lhs,
        .isTransposed =
            !isExact && cast<ProductOp>(matmul.sums[0].product).getTransposed(),
        .lhsTileBytes = getTileBytes(lhs ? lhs->format : DataType::BFloat16),
        .rhsTileBytes = rhsBytes,
        .resultTileBytes = getTileBytes(result.format),
        .columnBytes = epilogue.countColumnBytes(),
        .isInL1 = source && getLayout(source).space == MemorySpace::L1 &&
                  result.space == MemorySpace::L1,
        .lhsBand = source ? findBand(getLayout(source), target) : 0,
        .resultBand = findBand(result, target),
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
        .epilogueCycles = epilogue.estimateCycles(),
        .l1Bytes = program.getL1Bytes(target) - reserved};
  }

  void block(const MatmulPlan &chosen) {
    plan = chosen;
    MatmulProblem problem = describe();
    checkedRows = plan.countCheckedRows(problem);
    checkedCols = plan.countCheckedCols(problem);
    readsMoreLhs = plan.readsMoreLhs(problem);
    Shape panels(old.getCounts());
    panels.end()[-2] = plan.panelRows;
    panels.back() = plan.panelCols;
    int64_t items = countElements(panels);
    Team team = plan.getTeam();
    depth = plan.getDepth(problem);
    b.setInsertionPointAfter(old);
    ParallelOp parallel = b.parallel(
        {items, team.rows, team.cols}, team.getCores(items, target),
        [&](const Exprs &at) {
          origin = splitIndex(at[0], panels);
          AffineExpr none = b.constant(0);
          part = plan.parts > 1 ? at[1] : none;
          place = {plan.parts > 1 ? none : at[1], at[2]};
          origin.end()[-2] =
              (place[0] * plan.panelRows + origin.end()[-2]) * plan.blockRows;
          origin.back() =
              (origin.back() * plan.groupCols + at[2]) * plan.blockCols;
          buildItem();
        });
    if (int64_t columns = plan.countSwappedColumns(problem, target)) {
      parallel.setSwappedColumns(columns);
    }
    old.erase();
    if (problem.computesLhs) {
      readRowsAhead(program, target, kPrologueBytes);
      loadBeforeWeights(parallel);
    }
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

  /// The small loads come first, under one barrier, or they would queue behind
  /// the weights.
  void loadBeforeWeights(ParallelOp parallel) {
    SmallVector<Operation *> blocks;
    for (auto block : parallel.getOps<CollectOp>()) {
      if (auto load = dyn_cast<LoadOp>(block.getPiece());
          load && block->isBeforeInBlock(wholeLhs.getDefiningOp())) {
        load.setThread(Thread::Reader);
        blocks.push_back(block);
      }
    }
    for (Operation *block : llvm::reverse(blocks)) {
      block->moveBefore(&parallel.getBody()->front());
    }
  }

  void computeLhs() {
    IRMapping values;
    moveTo(b.constant(0), b.constant(0), b.constant(0));
    shareSteps(matmul.getPrologue(), b, {1, plan.groupCols}, place[1], values);
    wholeLhs = values.lookup(matmul.computedLhs.getResult());
    if (isGuarded) {
      wholeLhsFlags = guard.flag(wholeLhs, Line::Rows, 1, depth, {},
                                 [](AffineExpr, AffineExpr k) { return k; });
    }
  }

  /// The first and the last step differ from the rest, and so stand apart.
  void buildItem() {
    int64_t steps = llvm::divideCeilSigned(depth, plan.blockDepth);
    State state(count);
    // The math has time to spare at the start, but one row of tiles needs none.
    bool preparesFirst = plan.blockRows > 1 || matmul.computedLhs;
    if (preparesFirst) {
      epilogue.prepare(plan.blockRows, plan.blockCols);
    }
    if (matmul.computedLhs) {
      computeLhs();
    }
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
    if (!preparesFirst) {
      epilogue.prepare(plan.blockRows, plan.blockCols);
    }
    if (checkedRows < plan.blockRows) {
      state.lhsFlags = guard.share(state.lhsFlags, Line::Rows);
    } else if (wholeLhs) {
      state.lhsFlags = wholeLhsFlags;
    }
    if (checkedCols < plan.blockCols) {
      state.rhsFlags[0] = guard.share(state.rhsFlags[0], Line::Columns);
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
    b.bind(matmul.loop.getIvs(), part * depth + k);
  }

  /// The lhs is stored by rows, and the rhs by K.
  Value feedOperand(LoadOp operand, AffineExpr firstK, int64_t tiles) {
    bool isLhs = operand == matmul.lhs;
    int64_t width = isLhs ? plan.blockRows : plan.blockCols;
    Value block = b.collect(
        isLhs ? Shape{width, tiles} : Shape{tiles, width},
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
  Step feed(AffineExpr firstK, int64_t tiles, State &state) {
    Step step{firstK,
              tiles,
              wholeLhs ? wholeLhs : feedOperand(matmul.lhs, firstK, tiles),
              {}};
    for (const Matmul::Sum &sum : matmul.sums) {
      step.rhs.push_back(feedOperand(sum.rhs, firstK, tiles));
    }
    if (isGuarded && !wholeLhs) {
      state.lhsFlags = guard.flag(
          step.lhs, Line::Rows, checkedRows, tiles, state.lhsFlags,
          [&](AffineExpr line, AffineExpr k) {
            return (place[1] * checkedRows + line) % plan.blockRows * tiles + k;
          });
    }
    for (auto [sum, rhs, flags] :
         llvm::zip(matmul.sums, step.rhs, state.rhsFlags)) {
      if (guardsRhs(sum)) {
        bool turned = cast<ProductOp>(sum.product).getTransposed();
        flags = guard.flag(
            rhs, turned ? Line::Rows : Line::Columns, checkedCols, tiles, flags,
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
          AffineExpr left =
              (wholeLhs ? step.firstK
                        : at[0] * (plan.subblockRows * step.depth)) +
              k[0];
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
    auto complete = [&](size_t which) {
      Value sums = multiply(step, which, at, state.sums[which]);
      return guard.spoil(sums, lastProduct, state.lhsFlags, row,
                         state.rhsFlags[which], column);
    };
    auto finish = [&](size_t which, Value sums) -> Value {
      LaneType lane = getDstType(getFinished(which)).getLane();
      return isGuarded
                 ? FinishOp::create(
                       b, b.getType<DstType>(lane, getDstType(sums).getCount()),
                       sums, IntegerAttr())
                 : b.convert(sums, lane);
    };
    auto pack = matmul.store->getOperand(0).getDefiningOp<PackOp>();
    if (isa<StoreOp>(matmul.store) && pack && plan.parts == 1 &&
        pack.getInput() == getFinished(0)) {
      IRMapping values;
      values.map(pack.getResult(),
                 b.pack(finish(0, complete(0)), pack.getType().getLane()));
      moveTo(row, column, b.constant(0));
      cast<StoreOp>(b.copy(*matmul.store, values))
          .setColumns(plan.subblockCols);
      return;
    }
    // The epilogue needs slots of its own, so the sums wait in L1.
    auto waiting = llvm::map_to_vector(llvm::seq(count), [&](size_t which) {
      Value sums = b.pack(complete(which));
      return plan.parts == 1
                 ? sums
                 : b.combineInTeam(sums, Fn::Add, /*plain=*/true,
                                   /*forFirst=*/true, Line::Columns);
    });
    Indexed store =
        epilogue.write(row, column, {plan.subblockRows, plan.subblockCols},
                       [&](AffineExpr tile, IRMapping &values) {
                         for (auto [which, pages] : llvm::enumerate(waiting)) {
                           values.map(getFinished(which),
                                      finish(which, b.unpack(pages, tile)));
                         }
                       });
    b.leaveToFirst(store, part);
  }

  ProgramOp program;
  ParallelOp old;
  TileBuilder &b;
  mutable Matmul matmul;
  const Target &target;
  ProductGuard guard;
  Epilogue epilogue;
  /// Of the sums.
  int64_t count;
  bool isExact;
  bool isGuarded;
  MatmulPlan plan = {};
  bool readsMoreLhs = false;
  /// The first tile of this core's block of the result.
  Exprs origin;
  /// This core's row and column in its team.
  Exprs place;
  /// The part of K that it takes, and the tiles of that.
  AffineExpr part;
  int64_t depth = 0;
  int64_t checkedRows = 0;
  int64_t checkedCols = 0;
  /// What the prologue gave.
  Value wholeLhs;
  Value wholeLhsFlags;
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
