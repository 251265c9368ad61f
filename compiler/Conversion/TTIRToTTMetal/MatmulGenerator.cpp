// A blocked matmul, as MatmulPlan describes, and the elementwise epilogue that
// was fused after it. The reader feeds the rhs and the epilogue's inputs, as
// NoC 0 reads DRAM faster; the writer feeds the lhs and stores the result.
// Blocks that overhang the matrix repeat its last tiles, and the writer drops
// what they yield.
#include "compiler/Conversion/TTIRToTTMetal/ComputeEmitter.h"
#include "compiler/Conversion/TTIRToTTMetal/OperandFeed.h"
#include "compiler/Conversion/TTIRToTTMetal/Padding.h"
#include "compiler/Conversion/TTIRToTTMetal/ProductGuard.h"
#include "compiler/Planning/MatmulPlan.h"

#include <map>

namespace mlir::tt {
namespace {

using namespace ttkernel;
using arith::CmpIPredicate;
using Role = DispatchBuilder::Role;

constexpr int64_t kEpilogueTiles = 4;
/// A tile product on the vector unit takes as long as this many phases.
constexpr int64_t kExactPhases = 500;

/// The first tile of a core's block of the result.
struct Origin {
  Int batch;
  Int row;
  Int col;
};

class MatmulGenerator {
public:
  MatmulGenerator(DispatchBuilder &dispatch, const TileProgram &program)
      : dispatch(dispatch), program(program), matmul(*program.matmul),
        lhs(dispatch, dispatch.writer, matmul.lhs),
        rhs(dispatch, dispatch.reader, matmul.rhs) {}

  LogicalResult run() {
    for (unsigned id : program.passes[0].inputs) {
      if (const auto &node = program.nodes[id];
          node.kind == TileProgram::Node::Kind::Load) {
        TileReader reader(dispatch, dispatch.reader, node.read);
        extras.try_emplace(id, reader,
                           dispatch.addBuffer(Role::Intermediate,
                                              reader.getFormat(),
                                              kEpilogueTiles));
      }
    }
    if (failed(choosePlan())) {
      return failure();
    }
    buildReader();
    buildCompute();
    buildWriter();
    return success();
  }

private:
  LogicalResult choosePlan() {
    const ComputeSettings &settings = dispatch.settings;
    DataType resultFormat = DeviceLayout(dispatch.region.getType()).format;
    DataType partialFormat =
        settings.wideDst ? DataType::Float32 : DataType::BFloat16;
    bool isGuarded = settings.careful && !matmul.exact;
    SmallVector<int64_t> grid = getTileGrid(matmul.shape);
    batchShape.assign(grid.begin(), grid.end() - 2);
    problem = {.batch = ShapedType::getNumElements(batchShape),
               .rows = grid[grid.size() - 2],
               .cols = grid.back(),
               .depth = countTiles(matmul.depth),
               .lhsTileBytes = getTileBytes(lhs.getFormat()),
               .rhsTileBytes = getTileBytes(rhs.getFormat()),
               .resultTileBytes = getTileBytes(resultFormat),
               .partialTileBytes = getTileBytes(partialFormat),
               .hasEpilogue = program.nodes.size() > 1,
               .isGuarded = isGuarded,
               .dstSlots = matmul.exact       ? 1
                           : settings.wideDst ? 4
                                              : 8,
               .fidelityPhases =
                   matmul.exact ? kExactPhases
                                : static_cast<int64_t>(settings.fidelity) + 1,
               // One tile is left for alignment and for DispatchBuilder's use.
               .l1Bytes = dispatch.getFreeL1() -
                          getTileBytes(DataType::Float32) -
                          (isGuarded ? ProductGuard::getL1Bytes() : 0)};
    std::optional<MatmulPlan> chosen =
        MatmulPlan::choose(problem, dispatch.target);
    if (!chosen) {
      return dispatch.region.emitError()
             << "no blocking of this matmul fits the " << problem.l1Bytes
             << " bytes that are left of L1";
    }
    plan = *chosen;
    kBlocks = llvm::divideCeilSigned(problem.depth, plan.blockDepth);
    subblock = plan.subblockRows * plan.subblockCols;
    lhsBuffer =
        dispatch.addBuffer(Role::Input, lhs.getFormat(),
                           2 * plan.blockRows * plan.blockDepth, matmul.exact);
    rhsBuffer =
        dispatch.addBuffer(Role::Input, rhs.getFormat(),
                           2 * plan.blockCols * plan.blockDepth, matmul.exact);
    output = dispatch.addOutputBuffer(2 * subblock);
    if (isGuarded) {
      guard.emplace(dispatch, plan, lhsBuffer, rhsBuffer, isTransposed());
    }
    partials = output;
    if (kBlocks > 1 || problem.hasEpilogue) {
      partials = dispatch.addBuffer(Role::Intermediate, partialFormat,
                                    plan.blockRows * plan.blockCols);
    }
    items = problem.batch * plan.panelRows * plan.panelCols;
    groupsAcross = std::min(dispatch.target.cols / plan.groupCols, items);
    groupsDown = std::min(dispatch.target.rows / plan.groupRows,
                          llvm::divideCeilSigned(items, groupsAcross));
    dispatch.setCores(groupsDown * plan.groupRows,
                      groupsAcross * plan.groupCols);
    return success();
  }

  void forEachItem(KernelBuilder &kernel, function_ref<void(Int)> body) {
    auto bound = [&](int64_t next) {
      return dispatch.perCore([&](int64_t row, int64_t col) {
        int64_t group =
            row / plan.groupRows * groupsAcross + col / plan.groupCols;
        return items * (group + next) / (groupsDown * groupsAcross);
      });
    };
    Int first = kernel.argument("first_item", bound(0));
    Int end = kernel.argument("end_item", bound(1));
    kernel.loop("item", first, end, body);
  }

  Origin locate(KernelBuilder &kernel, Int item) {
    Int row = kernel.argument("row_in_panel",
                              dispatch.perCore([&](int64_t r, int64_t) {
                                return r % plan.groupRows * plan.blockRows;
                              }));
    Int col = kernel.argument("col_in_panel",
                              dispatch.perCore([&](int64_t, int64_t c) {
                                return c % plan.groupCols * plan.blockCols;
                              }));
    SmallVector<Int> panel = kernel.delinearize(
        item, {problem.batch, plan.panelRows, plan.panelCols});
    return {
        panel[0].named("batch"),
        (panel[1] * (plan.groupRows * plan.blockRows) + row).named("first_row"),
        (panel[2] * (plan.groupCols * plan.blockCols) + col)
            .named("first_col")};
  }

  bool overhangs(bool down) const {
    return down ? problem.rows % (plan.groupRows * plan.blockRows) != 0
                : problem.cols % (plan.groupCols * plan.blockCols) != 0;
  }

  Int clamp(Int position, bool down) const {
    return overhangs(down)
               ? min(position, (down ? problem.rows : problem.cols) - 1)
               : position;
  }

  /// The tiles of K in one block; the last may have fewer.
  Int getDepth(Int kBlock) const {
    if (problem.depth % plan.blockDepth == 0) {
      return plan.blockDepth;
    }
    return min(Int(problem.depth) - kBlock * plan.blockDepth, plan.blockDepth)
        .named("depth");
  }

  /// Visits the block's tiles in the order in which they leave DST.
  void forEachResultTile(KernelBuilder &kernel, const Origin &origin,
                         function_ref<void(Int row, Int col)> body) {
    kernel.loop("tile", plan.blockRows * plan.blockCols, [&](Int tile) {
      SmallVector<Int> at =
          kernel.delinearize(tile, {plan.blockRows / plan.subblockRows,
                                    plan.blockCols / plan.subblockCols,
                                    plan.subblockRows, plan.subblockCols});
      body((origin.row + at[0] * plan.subblockRows + at[2]).named("row"),
           (origin.col + at[1] * plan.subblockCols + at[3]).named("col"));
    });
  }

  Int getPage(const Origin &origin, Int row, Int col) const {
    return (origin.batch * problem.rows + row) * problem.cols + col;
  }

  /// Feeds all of K. A block of the lhs is stored by rows, and of the rhs by K.
  void feedOperand(KernelBuilder &kernel, OperandFeed &feed, bool isLhs,
                   const Origin &origin) {
    TileReader &source = isLhs ? lhs : rhs;
    int64_t width = isLhs ? plan.blockRows : plan.blockCols;
    auto addressOf = [&](Int block, Int k, Int i) {
      return block + (isLhs ? i * plan.blockDepth + k : k * width + i) *
                         getTileBytes(source.getFormat());
    };
    kernel.loop("k_block", kBlocks, [&](Int kBlock) {
      feed.emit([&](Int block) {
        kernel.loop("k", getDepth(kBlock), [&](Int k) {
          kernel.loop("i", width, [&](Int i) {
            SmallVector<Int> tile =
                kernel.delinearize(origin.batch, batchShape);
            tile.push_back(kBlock * plan.blockDepth + k);
            tile.insert(tile.end() - isLhs,
                        clamp((isLhs ? origin.row : origin.col) + i, isLhs));
            source.emit(tile, addressOf(block, k, i));
          });
        });
        kernel.call<NocAsyncReadBarrierOp>();
        if (matmul.depth % kTileSide == 0 || matmul.exact) {
          return;
        }
        kernel.when(
            kernel.compare(CmpIPredicate::eq, kBlock, kBlocks - 1), [&] {
              kernel.loop("i", width, [&](Int i) {
                zeroPadding(
                    kernel,
                    addressOf(block, (problem.depth - 1) % plan.blockDepth, i),
                    source.getFormat(), isLhs || isTransposed(),
                    matmul.depth % kTileSide);
              });
            });
      });
    });
  }

  bool isTransposed() const {
    return matmul.rhs.kind == TileRead::Kind::TransposedTile;
  }

  void buildReader() {
    KernelBuilder &kernel = dispatch.reader;
    OperandFeed feed(dispatch, kernel, rhsBuffer,
                     plan.blockCols * plan.blockDepth, /*alongRow=*/false,
                     plan.groupRows);
    forEachItem(kernel, [&](Int item) {
      Origin origin = locate(kernel, item);
      feedOperand(kernel, feed, /*isLhs=*/false, origin);
      if (extras.empty()) {
        return;
      }
      forEachResultTile(kernel, origin, [&](Int row, Int col) {
        // The epilogue's index space has the product's tiles, in order.
        SmallVector<Int> tile = kernel.delinearize(
            getPage(origin, clamp(row, true), clamp(col, false)),
            getTileGrid(program.shape));
        for (auto &[reader, buffer] : llvm::make_second_range(extras)) {
          kernel.call<CBReserveBackOp>(buffer, 1);
          reader.emit(tile,
                      kernel.callInt<GetWritePtrOp>(buffer).named("address"));
        }
        kernel.call<NocAsyncReadBarrierOp>();
        for (auto &[reader, buffer] : llvm::make_second_range(extras)) {
          kernel.call<CBPushBackOp>(buffer, 1);
        }
      });
    });
    feed.finish();
  }

  void buildWriter() {
    KernelBuilder &kernel = dispatch.writer;
    OperandFeed feed(dispatch, kernel, lhsBuffer,
                     plan.blockRows * plan.blockDepth, /*alongRow=*/true,
                     plan.groupCols);
    forEachItem(kernel, [&](Int item) {
      Origin origin = locate(kernel, item);
      feedOperand(kernel, feed, /*isLhs=*/true, origin);
      forEachResultTile(kernel, origin, [&](Int row, Int col) {
        Value inside;
        if (overhangs(true)) {
          inside = kernel.compare(CmpIPredicate::slt, row, problem.rows);
        }
        if (overhangs(false)) {
          inside = kernel.both(
              inside, kernel.compare(CmpIPredicate::slt, col, problem.cols));
        }
        writeTile(dispatch, kernel, output,
                  getPage(origin, row, col).named("page"), inside);
      });
    });
    feed.finish();
  }

  void resumeMatmul(ComputeEmitter &emitter) {
    if (matmul.exact) {
      return;
    }
    emitter.setUnpackFormats(rhsBuffer, lhsBuffer);
    dispatch.compute.call<MatmulBlockInitShortOp>(
        lhsBuffer, rhsBuffer, isTransposed(), plan.subblockCols,
        plan.subblockRows, plan.blockDepth);
  }

  /// The packer adds each block of K to the partial sums. The last block takes
  /// them back into DST instead, if they are to be guarded or are the result.
  bool reloads() const { return guard || !problem.hasEpilogue; }
  bool addsInL1() const {
    return !matmul.exact && kBlocks > (reloads() ? 2 : 1);
  }

  /// One tile of the result, for one block of K.
  void multiplyExactly(ComputeEmitter &emitter, Int kBlock, Int row, Int col) {
    KernelBuilder &kernel = dispatch.compute;
    auto fetch = [&](const CircularBuffer &buffer, Int tile, int64_t slot) {
      emitter.prepareCopy(buffer);
      emitter.copy(buffer, tile, slot);
    };
    kernel.call<TileRegsAcquireOp>();
    callLibrary(kernel, "fill_tile", {"F32"}, {0, 0});
    kernel.loop("k", getDepth(kBlock), [&](Int k) {
      fetch(lhsBuffer, row * plan.blockDepth + k, 1);
      fetch(rhsBuffer, k * plan.blockCols + col, 2);
      callLibrary(kernel, "matmul_f32_tile", {},
                  {0, std::min(matmul.shape.end()[-2], kTileSide),
                   countValid(matmul.depth, kBlock * plan.blockDepth + k)});
    });
    kernel.when(kernel.compare(CmpIPredicate::sgt, kBlock, 0), [&] {
      kernel.call<CBWaitFrontOp>(partials, 1);
      fetch(partials, 0, 1);
      kernel.call<CBPopFrontOp>(partials, 1);
      callLibrary(kernel, "add_tile", {"F32"}, {0, 1});
    });
    kernel.when(
        kernel.compare(CmpIPredicate::eq, kBlock,
                       problem.hasEpilogue ? -1 : kBlocks - 1),
        [&] { emitter.pack(output, 0); }, [&] { emitter.pack(partials, 0); });
  }

  /// `partials` holds one block exactly, so a subblock that is popped and
  /// packed again lands on its own sums.
  void multiplySubblock(ComputeEmitter &emitter, Int kBlock, Int row, Int col) {
    KernelBuilder &kernel = dispatch.compute;
    auto isLast = [&] {
      return kernel.compare(CmpIPredicate::eq, kBlock, kBlocks - 1);
    };
    kernel.call<TileRegsAcquireOp>();
    kernel.when(kernel.compare(CmpIPredicate::sgt, kBlock, 0), [&] {
      kernel.call<CBWaitFrontOp>(partials, subblock);
      if (reloads()) {
        kernel.when(isLast(), [&] {
          emitter.prepareCopy(partials);
          kernel.loop("slot", subblock,
                      [&](Int slot) { emitter.copy(partials, slot, slot); });
          resumeMatmul(emitter);
        });
      }
      kernel.call<CBPopFrontOp>(partials, subblock);
    });
    kernel.loop("k", getDepth(kBlock), [&](Int k) {
      kernel.call<MatmulBlockOp>(
          lhsBuffer, rhsBuffer,
          (row * (plan.subblockRows * plan.blockDepth) + k).named("lhs_tile"),
          (k * plan.blockCols + col * plan.subblockCols).named("rhs_tile"), 0,
          isTransposed(), plan.subblockCols, plan.subblockRows,
          plan.blockDepth);
    });
    auto pack = [&](const CircularBuffer &buffer, Int adds) {
      emitter.pack(buffer, 0, subblock,
                   addsInL1() ? std::optional(adds) : std::nullopt);
    };
    auto spill = [&] { pack(partials, min(kBlock, 1).named("adds")); };
    if (!reloads()) {
      return spill();
    }
    auto finish = [&] {
      if (guard) {
        guard->apply(emitter, row, col);
        resumeMatmul(emitter);
        kernel.loop("slot", problem.hasEpilogue ? 0 : subblock, [&](Int slot) {
          callLibrary(kernel, "finish_product_tile",
                      {getName(program.nodes[0].type)}, slot);
        });
      }
      pack(problem.hasEpilogue ? partials : output, 0);
    };
    kernel.when(isLast(), finish, spill);
  }

  void applyEpilogue(ComputeEmitter &emitter) {
    KernelBuilder &kernel = dispatch.compute;
    const TileProgram::Pass &pass = program.passes[0];
    auto getInput = [&](unsigned id) -> ComputeEmitter::Input {
      auto extra = extras.find(id);
      return {extra == extras.end() ? partials : extra->second.second, 0};
    };
    if (addsInL1()) {
      kernel.call<PackReconfigL1AccOp>(0);
    }
    kernel.loop("tile", plan.blockRows * plan.blockCols, [&](Int) {
      for (unsigned id : pass.inputs) {
        kernel.call<CBWaitFrontOp>(getInput(id).buffer, 1);
      }
      kernel.call<TileRegsAcquireOp>();
      emitter.evaluate(pass, getInput);
      emitter.pack(output, pass.resultSlot);
      for (unsigned id : pass.inputs) {
        kernel.call<CBPopFrontOp>(getInput(id).buffer, 1);
      }
    });
    resumeMatmul(emitter);
  }

  void buildCompute() {
    KernelBuilder &kernel = dispatch.compute;
    ComputeEmitter emitter(dispatch, program, /*mixedInputs=*/true,
                           guard || partials.type.getFormat() !=
                                        output.type.getFormat());
    if (matmul.exact) {
      kernel.call<UnaryOpInitCommonOp>(lhsBuffer, partials);
    } else {
      kernel.call<MatmulBlockInitOp>(lhsBuffer, rhsBuffer, partials,
                                     isTransposed(), plan.subblockCols,
                                     plan.subblockRows, plan.blockDepth);
    }
    if (problem.hasEpilogue || dispatch.settings.careful) {
      callLibrary(kernel, "sfpu_init", {}, {});
    }
    if (guard) {
      guard->begin(emitter);
    }
    int64_t lhsTiles = plan.blockRows * plan.blockDepth;
    int64_t rhsTiles = plan.blockCols * plan.blockDepth;
    forEachItem(kernel, [&](Int) {
      kernel.loop("k_block", kBlocks, [&](Int kBlock) {
        kernel.call<CBWaitFrontOp>(lhsBuffer, lhsTiles);
        kernel.call<CBWaitFrontOp>(rhsBuffer, rhsTiles);
        if (guard) {
          guard->inspect(emitter, kBlock, getDepth(kBlock));
          resumeMatmul(emitter);
        }
        kernel.loop("row", plan.blockRows / plan.subblockRows, [&](Int row) {
          kernel.loop("col", plan.blockCols / plan.subblockCols, [&](Int col) {
            matmul.exact ? multiplyExactly(emitter, kBlock, row, col)
                         : multiplySubblock(emitter, kBlock, row, col);
          });
        });
        kernel.call<CBPopFrontOp>(lhsBuffer, lhsTiles);
        kernel.call<CBPopFrontOp>(rhsBuffer, rhsTiles);
      });
      if (guard) {
        guard->end();
      }
      if (problem.hasEpilogue) {
        applyEpilogue(emitter);
      }
    });
  }

  DispatchBuilder &dispatch;
  const TileProgram &program;
  const TileProgram::Matmul &matmul;
  TileReader lhs;
  TileReader rhs;
  /// The epilogue's other inputs, by node.
  std::map<unsigned, std::pair<TileReader, CircularBuffer>> extras;
  MatmulProblem problem = {};
  MatmulPlan plan = {};
  SmallVector<int64_t> batchShape;
  int64_t items = 0;
  int64_t kBlocks = 0;
  int64_t subblock = 0;
  int64_t groupsDown = 0;
  int64_t groupsAcross = 0;
  CircularBuffer lhsBuffer;
  CircularBuffer rhsBuffer;
  CircularBuffer partials;
  CircularBuffer output;
  std::optional<ProductGuard> guard;
};

} // namespace

LogicalResult generateMatmul(DispatchBuilder &dispatch,
                             const TileProgram &program) {
  return MatmulGenerator(dispatch, program).run();
}

} // namespace mlir::tt
