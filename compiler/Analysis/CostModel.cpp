#include "compiler/Analysis/CostModel.h"

#include "compiler/Analysis/RowSpans.h"
#include "compiler/Analysis/SfpuChain.h"
#include "schema/Costs.h"
#include "schema/SfpuCosts.h"

namespace mlir::tt {

using namespace tilewright::perf;
using Node = IndexSpace::Node;
using SfpuOp = tw::detail::Op;

constexpr FittedCosts kFitted;
/// To work out where a run of elements is.
constexpr double kAddressCycles = 40;
/// From acquiring DST to releasing it, and the calls on a circular buffer.
constexpr double kSubblockCycles = 4 * kFitted.callCycles;
constexpr double kHandshakeCycles = 12 * kFitted.callCycles;
constexpr double kGuardStepCycles = 11 * kFitted.callCycles;
constexpr double kUnpackCycles = 64;
constexpr double kRoundTripCycles = 600;
/// NoC 1 reads DRAM this many times slower than NoC 0.
constexpr double kNoc1Slowdown =
    kDramReadBytesPerCycle[0] / kDramReadBytesPerCycle[1];

static double multiplyOut(ArrayRef<int64_t> grid) {
  return static_cast<double>(countElements(grid));
}

/// To look through a tile for NaN and infinity.
static double estimateCheck(int64_t height = kTileSide) {
  return kUnpackCycles +
         getSfpuCycles({SfpuOp::flag_rows, tw::F32, 1}, height) / 2.0;
}

static double estimateLaunch(const Target &target) {
  return kFitted.launchCycles * static_cast<double>(target.getCoreCount());
}

double estimateTransfer(DataType format, const Target &target) {
  return static_cast<double>(getTileBytes(format)) /
         std::min(kPortBytesPerCycle,
                  kDramReadBytesPerCycle[0] /
                      static_cast<double>(target.getCoreCount()));
}

double estimateRead(const TileRead &read, const Target &target) {
  double cycles = read.extent.firstRow || read.takesFirstRows()
                      ? 0
                      : estimateTransfer(read.format, target);
  if (read.isWholeTile) {
    return cycles +
           read.takesFirstRows() * 2 * (kAddressCycles + kRequestCycles);
  }
  ArrayRef<int64_t> runs = ArrayRef(read.domain.dims).take_back(3).drop_back();
  if (std::optional<RowSpans> spans = RowSpans::find(read)) {
    return cycles +
           spans->count * (kAddressCycles +
                           double(runs[1]) * (kAddressCycles + kRequestCycles));
  }
  double copies = read.needsCache() ? static_cast<double>(read.runLength) : 0;
  return cycles + multiplyOut(runs) * (kAddressCycles + kRequestCycles +
                                       (kLoadCycles + kStoreCycles) * copies);
}

/// For the compute kernel to repeat what was read of a tile.
static double estimateBroadcast(TileRead::Extent extent) {
  return (extent.firstRow ? getSfpuCycles({SfpuOp::broadcast_row, tw::F32, 0})
                          : 0) +
         (extent.firstColumn
              ? getSfpuCycles({SfpuOp::broadcast_column, tw::F32, 0})
              : 0);
}

double estimateMove(const Access &access, const Target &target) {
  Shape shape = atLeast2D(access.shape);
  size_t rank = access.shape.size();
  Access padded = access.at(
      shape, getDims(target.chip.getContext(), rank, shape.size() - rank));
  if (isView(padded, target)) {
    return 0;
  }
  // Broadcasts and transposes mostly end up in a consumer that can do them.
  TileRead::Extent extent = findExtent(padded);
  TileRead read = TileRead::plan(padded, target, extent);
  double transfer = estimateTransfer(read.format, target);
  double tile =
      !read.isWholeTile && !extent.firstRow && findTransposed(padded, target)
          ? transfer + kSubblockCycles
          : estimateRead(read, target) + estimateBroadcast(extent);
  return estimateLaunch(target) +
         (tile + transfer) * multiplyOut(getTileGrid(shape));
}

/// For one tile of a node, from its operands in DST.
static double estimateNode(const IndexSpace &space, const Node &node) {
  if (node.kind == Node::Kind::Load) {
    return estimateBroadcast(node.read.extent);
  }
  auto op = dyn_cast_if_present<core::ElementwiseOp>(node.op);
  return op ? getPrimitive(op.getFn())
                  .sfpu->getCycles(space.nodes[node.operands.back()].type)
            : 0;
}

/// For one step of the pass over a row that computes `root`. What varies along
/// the row is computed anew in each pass.
static double estimateStep(const IndexSpace &space, unsigned root,
                           DenseSet<unsigned> &seen) {
  const Node &node = space.nodes[root];
  if (!node.varies || !seen.insert(root).second) {
    return 0;
  }
  double cycles = estimateNode(space, node);
  for (unsigned operand : node.operands) {
    cycles += estimateStep(space, operand, seen);
  }
  return cycles;
}

/// How much longer a row of cores takes over the lhs than the whole grid would,
/// less what passes while the weights arrive.
static double estimatePrologue(const IndexSpace::Factors &factors,
                               const Target &target) {
  int64_t height = factors.lhs.shape.end()[-2];
  int64_t steps = countTiles(factors.lhs.shape.back());
  auto estimate = [&](Team team) {
    return estimateRows(1, steps, height, team, target);
  };
  double weights =
      double(factors.rhs.size()) * multiplyOut(factors.rhs[0].shape);
  return std::max(0.0, estimate({1, target.cols}) -
                           estimate(Team::forRows(1, steps, height, target)) -
                           weights / kDramReadBytesPerCycle[0]) *
         double(target.getCoreCount());
}

/// Without the launch.
static double estimateWork(const IndexSpace &space, const Target &target) {
  double steps = multiplyOut(space.getStepGrid());
  auto estimatePass = [&](unsigned root) {
    DenseSet<unsigned> seen;
    return steps * estimateStep(space, root, seen);
  };
  DataType format = space.nodes.back().type == LaneType::BF16
                        ? DataType::BFloat16
                        : DataType::Float32;
  double transfers =
      estimateTransfer(format, target) * (space.resultHasSteps ? steps : 1);
  double math = estimatePass(space.nodes.size() - 1);
  for (const Node &node : space.nodes) {
    math += node.varies ? 0 : estimateNode(space, node);
    if (node.kind == Node::Kind::Reduce) {
      math += estimatePass(node.operands[0]);
    } else if (node.kind == Node::Kind::Load) {
      // A row that several passes read is kept in L1.
      transfers += estimateRead(node.read, target) * (node.varies ? steps : 1);
    }
  }
  // One processor scatters runs, where two would share a move. Beside a
  // product, it has little else to do.
  if (space.destination) {
    TileRead write = planWrite(space.destination->access,
                               space.destination->isUpdate, target);
    transfers +=
        (space.factors || space.attention ? 1 : 2) *
        (estimateRead(write, target) - estimateTransfer(format, target)) *
        (space.resultHasSteps ? steps : 1);
  }
  // The SFPU skips the rows that are padding, unless it reduces them.
  if (!llvm::is_contained(space.reducedDims, space.shape.size() - 2)) {
    math *=
        double(llvm::alignTo(std::min(space.shape.end()[-2], kTileSide), 4)) /
        kTileSide;
  }
  double inner = 0;
  for (const IndexSpace *part : space.getParts()) {
    inner += estimateWork(*part, target);
  }
  return inner + (transfers + math) * multiplyOut(space.getRowGrid());
}

double estimateDispatch(const IndexSpace &space, const Target &target) {
  if (space.factors && space.factors->computedLhs) {
    return estimateLaunch(target) + estimateWork(space, target) +
           estimatePrologue(*space.factors, target);
  }
  return space.isMove() && !space.transposes && !space.destination &&
                 isView(space.nodes[0].access, target)
             ? 0
             : estimateLaunch(target) + estimateWork(space, target);
}

/// For a team to combine a value, at a cost for each core's part.
static double estimateGather(Team team, double perCore) {
  constexpr double kMeetingCycles = 1000;
  double cycles = 0;
  for (int64_t cores : {team.rows, team.cols}) {
    cycles += cores > 1 ? kMeetingCycles + double(cores) * perCore : 0;
  }
  return cycles;
}

double estimateRows(int64_t items, int64_t steps, int64_t height, Team team,
                    const Target &target) {
  double fill = double(std::min(height, kTileSide)) / kTileSide;
  double stepCycles = 1400 + 1600 * fill;
  double combineCycles = 200 + 400 * fill;
  return double(llvm::divideCeilSigned(items, team.countTeams(target))) *
         (double(llvm::divideCeilSigned(steps, team.countCores())) *
              stepCycles +
          estimateGather(team, combineCycles));
}

double estimateCycles(const AttentionProblem &p, const AttentionPlan &plan,
                      int64_t steps, int64_t items, const Target &target) {
  // With the unpacking of its operands.
  auto sfpu = [&](SfpuOp op, int variant = 0) {
    return kSubblockCycles + getSfpuCycles({op, tw::F32, variant}, p.rows);
  };
  auto keys = static_cast<double>(plan.blockKeys);
  auto queries = static_cast<double>(plan.blockQueries);
  auto sums = static_cast<double>(p.valueDepth + 1);
  auto depth = static_cast<double>(p.keyDepth + p.valueDepth);
  // A block of products unpacks a tile for each of its rows and columns.
  auto product = [&](int64_t rows, int64_t cols) {
    return double((rows + cols) * p.tileBytes) / double(rows * cols) /
           kFitted.matmulUnpackBytesPerCycle;
  };
  double score =
      double(p.keyDepth + p.isGuarded) * product(1, plan.getScoreRun()) +
      2 * kUnpackCycles +
      getSfpuCycles({SfpuOp::plain_max, tw::F32, 0}, p.rows) / 2.0 +
      getSfpuCycles({SfpuOp::exp_below, tw::F32, 0}, p.rows) +
      2 * kSubblockCycles / double(plan.getWeightRun()) +
      product(plan.getSumRows(1), 1) +
      double(p.valueDepth) *
          product(plan.getSumRows(p.valueDepth), findRun(p.valueDepth));
  double rescale = sfpu(SfpuOp::exp_below) + sums * sfpu(SfpuOp::plain_mul);
  double math =
      queries * (keys * score + sfpu(SfpuOp::reduce_columns, tw::Max) +
                 3 * sfpu(SfpuOp::plain_max) + rescale) +
      p.isGuarded * keys * depth * estimateCheck();
  int64_t cores = countElements(plan.team.getCores(
      p.batch * llvm::divideCeilSigned(p.queries, plan.blockQueries), target));
  double input = keys * depth * double(p.tileBytes) /
                 std::min(kPortBytesPerCycle, kDramReadBytesPerCycle[0] /
                                                  static_cast<double>(cores));
  double merge = estimateGather(plan.team, queries * sfpu(SfpuOp::plain_max)) +
                 2 * estimateGather(plan.team, queries * sums / 2 *
                                                   sfpu(SfpuOp::plain_add)) +
                 (plan.team.countCores() > 1 ? queries * rescale : 0);
  // Only the first block arrives while the math waits.
  return double(steps) * std::max(math, input) + std::min(math, input) +
         double(items) * merge;
}

/// To a line of cores. Each packet reserves its path, there and back.
static double estimateMulticast(double bytes, int64_t cores) {
  return bytes / kPortBytesPerCycle +
         bytes / kPacketBytes * 2 * kHopCycles * static_cast<double>(cores);
}

double estimateMath(ArrayRef<Operation *> ops, int64_t height) {
  constexpr double kLoopCycles =
      getSfpuCycles({SfpuOp::typecast, tw::F32, tw::F32});
  double unpacks = 1;
  double vectors = kLoopCycles;
  for (Operation *op : ops) {
    unpacks += isa<tile::UnpackOp>(op);
    if (auto apply = dyn_cast<tile::ApplyOp>(op); apply && !isFreeCast(op)) {
      vectors += getPrimitive(apply.getFn())
                     .sfpu->getCycles(apply.getType().getLane()) -
                 kLoopCycles;
    }
  }
  return kSubblockCycles + unpacks * kUnpackCycles +
         std::max(vectors, kLoopCycles) *
             double(llvm::alignTo(std::min(height, kTileSide), 4)) / kTileSide;
}

double estimateTileProduct(std::optional<int64_t> phases) {
  return phases ? kMatmulPhaseCycles * static_cast<double>(*phases)
                : getSfpuMatmulCycles(kTileSide, kTileSide);
}

double estimateGuard(int64_t lines, int64_t own, int64_t cores, int64_t depth,
                     int64_t height) {
  constexpr double kFlagCycles = 400;
  return double(own * depth) * estimateCheck(height) +
         (own < lines ? estimateGather({1, cores}, double(own) * kFlagCycles)
                      : 0);
}

/// What the traffic of an operand, with that `band`, weighs against as much of
/// DRAM's. A row of cores that keeps to its own pages disturbs no other.
static double weighTraffic(const MatmulProblem &p, const MatmulPlan &plan,
                           double band, const Target &target) {
  // In bands, by the last row of cores.
  auto findDrift = [&](double own) {
    return std::abs(own -
                    double(plan.panelRows * plan.blockRows) / double(p.rows)) *
           double(target.rows * target.rows);
  };
  if (band == 0 || p.batch > 1 || 2 * plan.groupRows <= target.rows ||
      findDrift(band) > 1) {
    return 1;
  }
  // An lhs with a halo is a little longer than the result.
  bool isOwn =
      plan.groupCols == 1 && plan.panelCols == 1 &&
      plan.panelRows % target.cols == 0 &&
      std::min(findDrift(band), findDrift(p.resultBand)) * double(target.cols) <
          0.5;
  return isOwn ? 0.2 : 0.7;
}

/// The cores of a thin product take their steps together, and so may all ask a
/// few of DRAM's banks. This is how much longer that takes.
static double estimateCrowding(const MatmulProblem &p, const MatmulPlan &plan,
                               const Target &target) {
  int64_t banks = target.getBankCount(MemorySpace::DRAM);
  if (!p.isTransposed || p.rows > 1) {
    return 1;
  }
  Shape loads(banks);
  for (int64_t col = 0; col < banks; ++col) {
    for (int64_t part = 0; part < plan.parts; ++part) {
      for (int64_t k = 0; k < plan.blockDepth; ++k) {
        ++loads[(col * p.depth + part * plan.getDepth(p) + k) % banks];
      }
    }
  }
  double share = double(*llvm::max_element(loads)) /
                 double(banks * plan.parts * plan.blockDepth);
  return std::max(1.0,
                  share * kDramReadBytesPerCycle[0] / kDramBankBytesPerCycle);
}

double estimateCycles(const MatmulProblem &p, const MatmulPlan &plan,
                      const Target &target) {
  Team team = plan.getTeam();
  int64_t depth = plan.getDepth(p);
  int64_t groups = team.countTeams(target);
  int64_t items = p.batch * plan.panelRows * plan.panelCols;
  auto steps =
      static_cast<double>(llvm::divideCeilSigned(depth, plan.blockDepth));
  auto tiles = static_cast<double>(plan.blockRows * plan.blockCols);
  auto lhsBytes = static_cast<double>(!p.computesLhs * plan.blockRows * depth *
                                      p.lhsTileBytes);
  auto rhsBytes = static_cast<double>(plan.blockCols * depth * p.rhsTileBytes);
  double resultBytes = tiles * p.resultTileBytes;

  double unpack = double(p.lhsTileBytes) / plan.subblockCols +
                  double(p.rhsTileBytes) / plan.subblockRows;
  double products =
      depth *
      std::max(p.productCycles, unpack / kFitted.matmulUnpackBytesPerCycle);
  double calls =
      (steps - 1) * kSubblockCycles / (plan.subblockRows * plan.subblockCols);
  // The packer reads and writes the partial sums of each step, beside the math.
  double spills = (steps - 1) * 2 * p.partialTileBytes / kPackBytesPerCycle;
  auto check = [&](int64_t lines, int64_t own, int64_t cores, int64_t height) {
    return estimateGuard(lines, own, cores, depth, height) +
           double(own) * steps * kGuardStepCycles;
  };
  double guard =
      check(plan.blockRows, plan.countCheckedRows(p), plan.groupCols,
            p.height) +
      double(p.guardedRhs) * check(plan.blockCols, plan.countCheckedCols(p),
                                   plan.groupRows, kTileSide);
  double prologue =
      p.computesLhs ? estimateRows(1, depth, p.height, team, target) : 0;
  double math = tiles * std::max(products + calls, spills) +
                (p.isGuarded ? guard : 0) + prologue;
  auto feed = [&](double bytes, int64_t cores) {
    return bytes / kPortBytesPerCycle +
           (cores > 1
                ? estimateMulticast(bytes, cores) + steps * kHandshakeCycles
                : 0);
  };
  double input =
      std::max(feed(lhsBytes, plan.groupCols), feed(rhsBytes, plan.groupRows));
  double lhsShare = movesByRows(DataType::BFloat16, p.height)
                        ? double(p.height) / kTileSide
                        : 1;
  double lhsRead = lhsShare * lhsBytes * team.rows *
                   weighTraffic(p, plan, p.lhsBand, target);
  double rhsRead = rhsBytes * plan.groupCols * plan.parts;
  double reads =
      estimateCrowding(p, plan, target) * items *
      std::max(lhsRead + rhsRead, std::min(lhsRead, rhsRead) * kNoc1Slowdown) /
      kDramReadBytesPerCycle[0];
  auto turns = static_cast<double>(llvm::divideCeilSigned(items, groups));
  // A reader asks for nothing more until its block has landed.
  double dram = turns * steps * kRoundTripCycles + reads +
                double(p.batch * p.rows * p.cols * p.resultTileBytes) *
                    weighTraffic(p, plan, p.resultBand, target) /
                    kDramReadBytesPerCycle[0];
  double merge = double(p.sums) * tiles /
                 double(plan.subblockRows * plan.subblockCols) *
                 estimateGather({plan.parts, 1},
                                plan.subblockCols *
                                    (100 + 400 * double(p.height) / kTileSide));
  double finish = merge + std::max(tiles * p.epilogueCycles,
                                   resultBytes / kPortBytesPerCycle);
  // Only the first step's operands move while the math waits.
  double wait = std::min(math, std::max(input, reads / turns)) / steps;
  double perCore =
      turns * (std::max(math, input) + finish + std::max(0.0, wait - prologue));
  if (p.rows == 1) {
    // The weights set the pace, but only two blocks of them can pass a
    // prologue, and the last is followed by its math.
    dram += std::max(0.0, prologue - 2 * reads / turns / steps) *
                double(steps > 2) +
            (math - prologue) / steps + finish;
  }
  // Between plans of one speed, prefer less traffic and less wasted work.
  double work = items * team.countCores() * math /
                static_cast<double>(target.getCoreCount());
  // DRAM reaches its rate only with requests from all over the grid.
  double busy =
      static_cast<double>(std::min(items, groups) * team.countCores()) /
      static_cast<double>(target.getCoreCount());
  return std::max(perCore, dram * (1.25 - 0.25 * busy)) +
         0.25 * (perCore + dram + work);
}

} // namespace mlir::tt
