// An online softmax. For its block of queries, a core keeps the greatest logit
// so far, and the sums of the weights and of the weighted values. When a block
// of keys raises the greatest, those sums fade to match.
#include "compiler/Analysis/AttentionPlan.h"
#include "compiler/Conversion/CoreToTile/SpaceWriter.h"
#include "compiler/Conversion/CoreToTile/Steps.h"
#include "compiler/Transforms/Tile/ProductGuard.h"

#include <cfloat>

namespace mlir::tt {
namespace {

using namespace tile;
using Node = IndexSpace::Node;

class AttentionBuilder {
public:
  AttentionBuilder(TileBuilder &b, ProgramOp program, const IndexSpace &space,
                   const Target &target)
      : b(b), target(target), ops(space.attention->ops),
        scoring(*space.attention->scores), factors(*scoring.factors),
        isGuarded(!program.getFastMath()), guard(b, program),
        result(b, program, space), scores(b, program, scoring),
        keys(createView(b, factors.rhs[0])),
        values(createView(b, space.attention->values)),
        grid(getTileGrid(space.shape)), problem(describe()),
        plan(AttentionPlan::choose(problem, target)) {
    if (factors.computedLhs) {
      queryWriter.emplace(b, program, *factors.computedLhs);
    } else {
      queries = createView(b, factors.lhs);
    }
  }

  void build() {
    Shape blocks(ArrayRef(grid).drop_back());
    blocks.back() = llvm::divideCeilSigned(blocks.back(), plan.blockQueries);
    int64_t items = countElements(blocks);
    b.parallel({items, plan.team.rows, plan.team.cols},
               plan.team.getCores(items, target), [&](const Exprs &at) {
                 origin = splitIndex(at[0], blocks);
                 origin.back() = origin.back() * plan.stride % blocks.back() *
                                 plan.blockQueries;
                 member = at[1] * plan.team.cols + at[2];
                 buildItem();
               });
  }

private:
  /// A tile for each tile of queries; and in `sums`, for each of the values'.
  /// Before the first step there is none of it.
  struct State {
    SmallVector<Value> list() const {
      return llvm::filter_to_vector(std::array{top, total, sums, valueFlags},
                                    [](Value value) { return !!value; });
    }
    static State of(SmallVector<Value> all) {
      all.resize(4);
      return {all[0], all[1], all[2], all[3]};
    }

    Value top;
    Value total;
    Value sums;
    Value valueFlags;
  };

  AttentionProblem describe() const {
    bool isWide =
        getElementType(keys).isF32() || getElementType(values).isF32();
    return {.batch = countElements(ArrayRef(grid).drop_back(2)),
            .queries = grid.end()[-2],
            .keys = countTiles(scoring.shape.back()),
            .keyDepth = countTiles(factors.lhs.shape.back()),
            .valueDepth = grid.back(),
            .rows = std::min(scoring.shape.end()[-2], kTileSide),
            .tileBytes =
                getTileBytes(isWide ? DataType::Float32 : DataType::BFloat16),
            .isGuarded = isGuarded,
            .hasScoring = scoring.nodes.size() > 1,
            .reach = ops.band && ops.band->most >= 0 &&
                             ops.band->most < scoring.shape.back()
                         ? std::optional(ops.band->most)
                         : std::nullopt};
  }

  /// The index of a tile of this item's matrix in some tensor.
  Exprs locate(AffineExpr row, AffineExpr column) const {
    Exprs index = origin;
    index.back() = row;
    index.push_back(column);
    return index;
  }

  /// A tile for each tile of queries and each of `columns`.
  Value forQueries(int64_t columns,
                   function_ref<Value(AffineExpr, AffineExpr)> body,
                   LaneType lane = LaneType::F32) {
    return b.collect({plan.blockQueries, columns}, [&](const Exprs &at) {
      return b.pack(body(at[0], at[1]), lane);
    });
  }

  Value fill(double value) {
    return b.fill(b.getF32FloatAttr(static_cast<float>(value)), LaneType::F32);
  }

  Value finish(Value tile) {
    return isGuarded ? FinishOp::create(b, tile.getType(), tile, IntegerAttr())
                     : tile;
  }

  Value readQueries() {
    int64_t depth = factors.lhs.shape.back();
    return b.collect(
        {plan.blockQueries, problem.keyDepth}, [&](const Exprs &at) -> Value {
          Exprs index = locate(origin.back() + at[0], at[1]);
          if (queries) {
            LoadOp load = b.load(queries, index);
            load.setZero(Line::Columns);
            return load;
          }
          Value tile = queryWriter->evaluateAt(index, nullptr);
          LaneType lane = getDstType(tile).getLane();
          if (depth % kTileSide != 0) {
            tile = b.mask(tile, {b.constant(0), at[1]}, {kTileSide, depth},
                          b.getZeroAttr(getScalarType(b.getContext(), lane)));
          }
          return b.pack(tile);
        });
  }

  void buildItem() {
    queryBlock = readQueries();
    if (isGuarded) {
      queryFlags =
          guard.flag(queryBlock, Line::Rows, plan.blockQueries,
                     problem.keyDepth, {}, [&](AffineExpr row, AffineExpr k) {
                       return row * problem.keyDepth + k;
                     });
    }
    int64_t cores = plan.team.countCores();
    steps = llvm::divideCeilSigned(problem.keys, plan.blockKeys * cores);
    State state =
        steps == 1
            ? step(member * plan.blockKeys, {})
            : State::of(b.loop(
                  steps, start().list(),
                  [&](const Exprs &at, ValueRange carried) {
                    if (problem.reach && cores == 1) {
                      AffineExpr lastKey =
                          (origin.back() + plan.blockQueries) * kTileSide - 1 +
                          *problem.reach;
                      b.indexed<LimitOp>(
                          {}, {},
                          lastKey.floorDiv(plan.blockKeys * kTileSide) + 1);
                    }
                    return step((member * steps + at[0]) * plan.blockKeys,
                                State::of(carried))
                        .list();
                  }));
    if (cores > 1) {
      state = combine(state);
    }
    b.loop(plan.blockQueries, [&](const Exprs &q) { storeRow(state, q[0]); });
  }

  /// What is the same along a row of the result is computed once for it.
  void storeRow(const State &state, AffineExpr q) {
    // The weights mean nothing where the greatest logit is NaN or +inf.
    Value poison = b.applyPlain(
        Fn::Multiply,
        b.apply(Fn::Relu, {b.unpack(state.top, q)}, LaneType::F32), fill(0));
    AffineExpr column = b.constant(0);
    result.enterRow(locate(origin.back() + q, column), [&](const Node &node) {
      if (node.op == ops.top) {
        return b.applyPlain(Fn::Multiply, b.unpack(state.top, q),
                            fill(ops.scale));
      }
      Value sum = node.op == ops.mixed
                      ? finish(readSums(state, q, column))
                      : b.applyPlain(Fn::Multiply, b.unpack(state.total, q),
                                     fill(1 / ProductGuard::kLarge));
      return b.applyPlain(Fn::Add, sum, poison);
    });
    b.loop(problem.valueDepth, [&](const Exprs &d) {
      column = d[0];
      SpaceWriter::Scope scope(locate(origin.back() + q, column));
      b.leaveToFirst(result.store(scope), member);
    });
  }

  /// The greatest logit before there is any. A query that is not finite makes
  /// it infinite, unless the scoring could yet mend that.
  Value startTop(AffineExpr q) {
    if (!queryFlags || problem.hasScoring) {
      return fill(-HUGE_VAL);
    }
    return b.applyPlain(Fn::Multiply,
                        b.applyPlain(Fn::Subtract,
                                     b.unpack(queryFlags, q, LaneType::F32),
                                     fill(1)),
                        fill(HUGE_VAL));
  }

  /// Whether a maximum may: the matrix unit gives no NaN, but the scoring does.
  bool mayLoseNan() const { return !problem.hasScoring; }

  State start() {
    auto all = [&](int64_t columns, double value) {
      return forQueries(columns, [&](auto, auto) { return fill(value); });
    };
    return {
        forQueries(1, [&](AffineExpr q, AffineExpr) { return startTop(q); }),
        all(1, 0), all(problem.valueDepth, 0),
        isGuarded ? b.collect(problem.valueDepth,
                              [&](const Exprs &) {
                                return b.pack(b.zeros(), LaneType::BF16);
                              })
                  : nullptr};
  }

  /// The products of the queries with a block of keys.
  Value score(Value keyBlock, AffineExpr firstKey) {
    Value keyFlags = isGuarded
                         ? guard.flagRhs(keyBlock, factors.transposed,
                                         plan.blockKeys, problem.keyDepth, {})
                         : nullptr;
    int64_t run = plan.getScoreRun();
    return forQueries(plan.blockKeys / run, [&](AffineExpr q, AffineExpr t) {
      ProductOp product;
      Value sums = b.accumulate(
          problem.keyDepth, b.zeros(run), [&](const Exprs &k, Value soFar) {
            product = b.product(soFar, queryBlock, q * problem.keyDepth + k[0],
                                keyBlock, k[0] * plan.blockKeys + t * run);
            product.setTransposed(factors.transposed);
            product.setColumns(run);
            return product;
          });
      // An infinite logit makes its row NaN, so that need not be finished.
      sums =
          guard.spoil(sums, product, problem.hasScoring ? queryFlags : nullptr,
                      q, keyFlags, t * run);
      return problem.hasScoring ? sums : hide(sums, q, firstKey + t * run);
    });
  }

  /// Tiles of logits, with -inf for the keys that are hidden or are padding.
  Value hide(Value tile, AffineExpr q, AffineExpr key) {
    FloatAttr hidden = b.getF32FloatAttr(-HUGE_VALF);
    if (int64_t count = scoring.shape.back();
        steps * plan.team.countCores() * plan.blockKeys * kTileSide > count) {
      tile = b.mask(tile, {b.constant(0), key}, {kTileSide, count}, hidden);
    }
    if (!ops.band) {
      return tile;
    }
    auto band =
        b.indexed<BandOp>(tile.getType(), tile, {origin.back() + q, key});
    band.setLeast(ops.band->least);
    band.setMost(ops.band->most);
    band.setValueAttr(hidden);
    return band;
  }

  /// What is taken from the logits: their greatest, unless that is -inf.
  Value findShift(Value top) {
    return forQueries(1, [&](AffineExpr q, AffineExpr) {
      return b.applyPlain(Fn::Maximum, b.unpack(top, q), fill(-FLT_MAX));
    });
  }

  Value weigh(Value tile, Value shift, AffineExpr q) {
    return ExpBelowOp::create(b, tile, b.unpack(shift, q),
                              b.getF32FloatAttr(static_cast<float>(ops.scale)),
                              IntegerAttr());
  }

  /// Scales the sums from the state's own greatest logit to a later `shift`.
  State fade(State state, Value shift) {
    Value decay = forQueries(1, [&](AffineExpr q, AffineExpr) {
      return weigh(b.unpack(state.top, q), shift, q);
    });
    for (auto [pages, columns] : {std::pair(&state.total, int64_t{1}),
                                  std::pair(&state.sums, problem.valueDepth)}) {
      *pages = forQueries(columns, [&](AffineExpr q, AffineExpr column) {
        return b.applyPlain(Fn::Multiply,
                            b.unpack(*pages, q * columns + column),
                            b.unpack(decay, q));
      });
    }
    return state;
  }

  Value copy(Value pages) {
    return forQueries(
        1, [&](AffineExpr q, AffineExpr) { return b.unpack(pages, q); });
  }

  State step(AffineExpr firstKey, State state) {
    Value keyBlock =
        b.collect({problem.keyDepth, plan.blockKeys}, [&](const Exprs &at) {
          LoadOp load = b.load(keys, factors.transposed
                                         ? locate(firstKey + at[1], at[0])
                                         : locate(at[0], firstKey + at[1]));
          load.setZero(factors.transposed ? Line::Columns : Line::Rows);
          return load;
        });
    Value valueBlock =
        b.collect({plan.blockKeys, problem.valueDepth}, [&](const Exprs &at) {
          LoadOp load = b.load(values, locate(firstKey + at[0], at[1]));
          load.setZero(Line::Rows);
          return load;
        });
    Value logits = score(keyBlock, firstKey);
    if (problem.hasScoring) {
      logits = forQueries(plan.blockKeys, [&](AffineExpr q, AffineExpr t) {
        Value tile = scores.evaluateAt(
            locate(origin.back() + q, firstKey + t), [&](const Node &node) {
              return b.convert(finish(b.unpack(logits, q * plan.blockKeys + t)),
                               node.type);
            });
        return hide(tile, q, firstKey + t);
      });
    }
    Value top = forQueries(1, [&](AffineExpr q, AffineExpr) {
      Value peaks = b.combine(plan.blockKeys,
                              state.top ? b.unpack(state.top, q) : startTop(q),
                              Fn::Maximum, mayLoseNan(), [&](AffineExpr t) {
                                return b.unpack(logits, q * plan.blockKeys + t);
                              });
      return ReduceOp::create(b, peaks, Fn::Maximum, Line::Columns,
                              IntegerAttr());
    });
    // With one step, a team can agree on the shift first, and nothing need
    // fade.
    if (steps == 1) {
      top = b.combineInTeam(top, Fn::Maximum, mayLoseNan());
    }
    Value shift = findShift(top);
    int64_t run = plan.getWeightRun();
    Value weights = forQueries(
        plan.blockKeys / run,
        [&](AffineExpr q, AffineExpr t) {
          return weigh(b.unpack(logits, q * plan.blockKeys + t * run,
                                LaneType::F32, run),
                       shift, q);
        },
        getLaneType(values));
    if (state.top) {
      state = fade(state, shift);
      // Its buffer is a queue, so the old one had to be read first.
      top = copy(top);
    }
    state.top = top;
    return mix(state, weights, valueBlock);
  }

  /// Adds the weights times `rhs` to any `sums`, which have so many `columns`.
  /// Its tiles for one key are `stride` after those for the last.
  Value addWeighted(Value sums, Value weights, Value rhs, int64_t columns,
                    int64_t stride) {
    int64_t run = findRun(columns);
    int64_t rows = plan.getSumRows(columns);
    return b.collect(
        {plan.blockQueries / rows, columns / run}, [&](const Exprs &at) {
          AffineExpr q = at[0] * rows;
          Value start = sums ? b.unpack(sums, q * columns + at[1] * run,
                                        LaneType::F32, rows * run)
                             : b.zeros(rows * run);
          return b.pack(b.accumulate(
              plan.blockKeys, start, [&](const Exprs &t, Value soFar) {
                ProductOp product =
                    b.product(soFar, weights, q * plan.blockKeys + t[0], rhs,
                              t[0] * stride + at[1] * run);
                product.setColumns(run);
                product.setStride(rows == 1 ? 1 : plan.blockKeys);
                return product;
              }));
        });
  }

  /// Adds a block's weights and weighted values to the sums. The weights are
  /// summed as the matrix unit reads them.
  State mix(State state, Value weights, Value valueBlock) {
    int64_t columns = problem.valueDepth;
    state.total = addWeighted(state.total, weights, guard.getLarge(), 1, 0);
    state.sums = addWeighted(state.sums, weights, valueBlock, columns, columns);
    if (isGuarded) {
      state.valueFlags =
          guard.flagRhs(valueBlock, /*transposed=*/false, columns,
                        plan.blockKeys, state.valueFlags);
    }
    return state;
  }

  Value readSums(const State &state, AffineExpr q, AffineExpr d) {
    Value sums = b.unpack(state.sums, q * problem.valueDepth + d);
    return state.valueFlags ? b.product(sums, guard.getLarge(), b.constant(0),
                                        state.valueFlags, d)
                            : sums;
  }

  /// What the whole team has found, for its first core.
  State combine(State state) {
    if (state.valueFlags) {
      state.sums =
          forQueries(problem.valueDepth, [&](AffineExpr q, AffineExpr d) {
            return readSums(state, q, d);
          });
    }
    Value top = state.top;
    if (steps > 1) {
      top = b.combineInTeam(copy(top), Fn::Maximum, mayLoseNan());
      state = fade(state, findShift(top));
    }
    auto add = [&](Value pages) {
      return b.combineInTeam(pages, Fn::Add, /*plain=*/true, /*forFirst=*/true);
    };
    return {top, add(state.total), add(state.sums), nullptr};
  }

  TileBuilder &b;
  const Target &target;
  Attention ops;
  const IndexSpace &scoring;
  const IndexSpace::Factors &factors;
  bool isGuarded;
  ProductGuard guard;
  SpaceWriter result;
  SpaceWriter scores;
  /// One of these two gives the queries.
  std::optional<SpaceWriter> queryWriter;
  Value queries;
  Value keys;
  Value values;
  /// Of the result.
  Shape grid;
  AttentionProblem problem;
  AttentionPlan plan;

  /// The item's matrix, and its first tile of queries.
  Exprs origin;
  AffineExpr member;
  int64_t steps = 1;
  Value queryBlock;
  Value queryFlags;
};

} // namespace

void buildAttentionNest(tile::ProgramOp program, const IndexSpace &space,
                        const Target &target) {
  TileBuilder b(program);
  b.setInsertionPointToEnd(program.getBody());
  AttentionBuilder(b, program, space, target).build();
}

} // namespace mlir::tt
