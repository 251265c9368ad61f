// Elementwise work and reductions. Each core takes a share of the program's
// units, and makes each pass over each unit's tiles as they stream in.
#include "compiler/Conversion/TTIRToTTMetal/ComputeEmitter.h"
#include "compiler/Conversion/TTIRToTTMetal/TileReader.h"

#include <map>

namespace mlir::tt {
namespace {

using namespace ttkernel;
using Node = TileProgram::Node;
using Pass = TileProgram::Pass;
using Role = DispatchBuilder::Role;

constexpr int64_t kStreamTiles = 8;

/// A node that reaches the compute kernel through a circular buffer.
struct Feed {
  /// Absent for a staged node, which the compute kernel itself makes.
  std::optional<TileReader> reader;
  CircularBuffer buffer;
  const Pass *first = nullptr;
  const Pass *last = nullptr;
  /// Whether it is read once for a unit and kept until its last pass.
  bool kept = false;
  /// The tiles that are kept.
  int64_t tiles = 1;
};

class RowGenerator {
public:
  RowGenerator(DispatchBuilder &dispatch, const TileProgram &program)
      : dispatch(dispatch), program(program),
        steps(ShapedType::getNumElements(program.getStepGrid())) {}

  void run() {
    dispatch.spreadOverCores(ShapedType::getNumElements(program.getUnitGrid()));
    createBuffers();
    buildReader();
    buildCompute();
    buildWriter();
  }

private:
  void createBuffers() {
    for (const Pass &pass : program.passes) {
      for (unsigned id : pass.inputs) {
        Feed &feed = feeds[id];
        feed.first = feed.first ? feed.first : &pass;
        feed.last = &pass;
      }
    }
    output = dispatch.addOutputBuffer(kStreamTiles);
    for (auto &[id, feed] : feeds) {
      const Node &node = program.nodes[id];
      feed.kept = !node.varies;
      if (node.staged) {
        // An f32 buffer carries any 32 bits unchanged.
        feed.buffer = dispatch.addBuffer(
            Role::Intermediate,
            dispatch.settings.wideDst ? DataType::Float32 : DataType::BFloat16,
            1);
      } else {
        feed.reader.emplace(dispatch, dispatch.reader, node.read);
      }
    }
    // What the streams need at most is set aside before any row is kept.
    int64_t spare = dispatch.getFreeL1() - (std::ssize(feeds) + 1) *
                                               kStreamTiles *
                                               getTileBytes(DataType::Float32);
    for (auto &[id, feed] : feeds) {
      if (!feed.reader) {
        continue;
      }
      DataType format = feed.reader->getFormat();
      int64_t tiles = kStreamTiles;
      int64_t rows =
          std::min<int64_t>(2, spare / (steps * getTileBytes(format)));
      if (!feed.kept && feed.first != feed.last && rows > 0) {
        feed.kept = true;
        feed.tiles = steps;
        tiles = rows * steps;
        spare -= tiles * getTileBytes(format);
      }
      feed.buffer = dispatch.addBuffer(Role::Input, format, tiles);
    }
  }

  /// The tile of the index space at one step of one unit.
  SmallVector<Int> locate(KernelBuilder &kernel, Int unit, Int step) const {
    SmallVector<Int> tile = kernel.delinearize(unit, program.getUnitGrid());
    for (auto [dim, position] :
         llvm::zip(program.reducedDims,
                   kernel.delinearize(step, program.getStepGrid()))) {
      tile[dim] = position;
    }
    return tile;
  }

  /// The inputs that arrive during a pass: at each step, or else before them.
  SmallVector<Feed *> getArrivals(const Pass &pass, bool eachStep) {
    SmallVector<Feed *> arrivals;
    for (unsigned id : pass.inputs) {
      Feed &feed = feeds[id];
      if (program.nodes[id].varies == eachStep &&
          (!feed.kept || feed.first == &pass)) {
        arrivals.push_back(&feed);
      }
    }
    return arrivals;
  }

  void buildReader() {
    KernelBuilder &kernel = dispatch.reader;
    dispatch.forEachShare(kernel, "unit", [&](Int unit) {
      auto read = [&](SmallVector<Feed *> arrivals, Int count) {
        llvm::erase_if(arrivals, [](Feed *feed) { return !feed->reader; });
        kernel.loop("step", arrivals.empty() ? 0 : count, [&](Int step) {
          SmallVector<Int> tile = locate(kernel, unit, step);
          for (Feed *feed : arrivals) {
            kernel.call<CBReserveBackOp>(feed->buffer, 1);
            feed->reader->emit(
                tile,
                kernel.callInt<GetWritePtrOp>(feed->buffer).named("address"));
          }
          kernel.call<NocAsyncReadBarrierOp>();
          for (Feed *feed : arrivals) {
            kernel.call<CBPushBackOp>(feed->buffer, 1);
          }
        });
      };
      for (const Pass &pass : program.passes) {
        read(getArrivals(pass, /*eachStep=*/false), 1);
        read(getArrivals(pass, /*eachStep=*/true), steps);
      }
    });
  }

  void buildCompute() {
    KernelBuilder &kernel = dispatch.compute;
    const CircularBuffer &first =
        feeds.empty() ? output : feeds.begin()->second.buffer;
    auto differs = [&](const CircularBuffer &from, bool stagedOnly) {
      return llvm::any_of(
          llvm::make_second_range(feeds), [&](const Feed &feed) {
            return (!stagedOnly || !feed.reader) &&
                   feed.buffer.type.getFormat() != from.type.getFormat();
          });
    };
    ComputeEmitter emitter(dispatch, program, differs(first, false),
                           differs(output, true));
    kernel.call<UnaryOpInitCommonOp>(first, output);
    emitter.initCopy(first);
    callLibrary(kernel, "sfpu_init", {}, {});
    dispatch.forEachShare(kernel, "unit", [&](Int) {
      for (const Pass &pass : program.passes) {
        buildPass(emitter, pass);
      }
    });
  }

  void buildPass(ComputeEmitter &emitter, const Pass &pass) {
    KernelBuilder &kernel = dispatch.compute;
    const CircularBuffer &result =
        &pass == &program.passes.back() ? output : feeds[pass.node].buffer;
    for (Feed *feed : getArrivals(pass, /*eachStep=*/false)) {
      kernel.call<CBWaitFrontOp>(feed->buffer, 1);
    }
    if (pass.reduces) {
      kernel.call<TileRegsAcquireOp>();
      emitter.beginReduction(pass);
    }
    kernel.loop("step", pass.loops ? steps : 1, [&](Int step) {
      SmallVector<Feed *> arrivals = getArrivals(pass, /*eachStep=*/true);
      for (Feed *feed : arrivals) {
        kernel.call<CBWaitFrontOp>(feed->buffer, feed->kept ? step + 1 : 1);
      }
      if (!pass.reduces) {
        kernel.call<TileRegsAcquireOp>();
      }
      emitter.evaluate(pass, [&](unsigned id) -> ComputeEmitter::Input {
        return {feeds[id].buffer, feeds[id].tiles > 1 ? step : 0};
      });
      if (pass.reduces) {
        emitter.accumulate(pass, step);
      } else {
        emitter.pack(result, pass.resultSlot);
      }
      for (Feed *feed : arrivals) {
        if (!feed->kept) {
          kernel.call<CBPopFrontOp>(feed->buffer, 1);
        }
      }
    });
    if (pass.reduces) {
      emitter.endReduction(pass);
      emitter.pack(result, 0);
    }
    for (unsigned id : pass.inputs) {
      if (Feed &feed = feeds[id]; feed.kept && feed.last == &pass) {
        kernel.call<CBPopFrontOp>(feed.buffer, feed.tiles);
      }
    }
  }

  void buildWriter() {
    KernelBuilder &kernel = dispatch.writer;
    const Pass &last = program.passes.back();
    dispatch.forEachShare(kernel, "unit", [&](Int unit) {
      if (!last.loops || last.reduces) {
        return writeTile(dispatch, kernel, output, unit);
      }
      kernel.loop("step", steps, [&](Int step) {
        Int page = 0;
        for (auto [position, size] : llvm::zip(locate(kernel, unit, step),
                                               getTileGrid(program.shape))) {
          page = page * size + position;
        }
        writeTile(dispatch, kernel, output, page.named("page"));
      });
    });
    kernel.call<NocAsyncWriteBarrierOp>();
  }

  DispatchBuilder &dispatch;
  const TileProgram &program;
  int64_t steps;
  std::map<unsigned, Feed> feeds;
  CircularBuffer output;
};

} // namespace

void generateRows(DispatchBuilder &dispatch, const TileProgram &program) {
  RowGenerator(dispatch, program).run();
}

} // namespace mlir::tt
