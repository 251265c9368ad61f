// The walk over a program, with its loops and handshakes.
#include "compiler/Conversion/TileToTTMetal/Emitter.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tt {

using namespace tile;
using namespace ttkernel;

Emitter::Emitter(DispatchBuilder &dispatch, Thread thread)
    : dispatch(dispatch), thread(thread), kernel(dispatch.getKernel(thread)) {}

bool Emitter::takesPart(Thread thread, Operation *op) {
  return op
      ->walk([&](Operation *each) {
        return WalkResult(failure(getThread(each) == thread));
      })
      .wasInterrupted();
}

void Emitter::run() {
  if (thread == Thread::Compute) {
    setup.emplace(dispatch);
  }
  dispatch.program.walk([&](Operation *op) {
    if (auto load = dyn_cast<LoadOp>(op); load && load.getThread() == thread &&
                                          !readers.contains(getReadKey(load))) {
      readers[getReadKey(load)] = std::make_unique<TileReader>(
          dispatch, kernel, planRead(load, dispatch.target));
    } else if (auto shared = dyn_cast<MulticastOp>(op);
               shared && getThread(op) == thread) {
      multicasts.try_emplace(shared.getAlong(), dispatch, thread,
                             shared.getAlong());
    } else if (auto gather = dyn_cast<GatherOp>(op);
               gather && thread == Thread::Writer) {
      exchanges.try_emplace(gather.getAlong(), dispatch, gather.getAlong());
    } else if (auto scatter = dyn_cast<ScatterOp>(op);
               scatter && thread == Thread::Writer &&
               !readers.contains(getReadKey(scatter))) {
      readers[getReadKey(scatter)] = std::make_unique<TileReader>(
          dispatch, kernel, planWrite(scatter, dispatch.target),
          /*writes=*/true);
    }
  });
  emit(*dispatch.program.getBody());
  if (!multicasts.empty() || !exchanges.empty()) {
    kernel.call<NocAsyncAtomicBarrierOp>();
  }
}

void Emitter::emit(Block &block) {
  DenseMap<Operation *, SfpuChain> chains = findChains(block);
  for (Operation &op : block) {
    if (!takesPart(thread, &op)) {
      continue;
    }
    kernel.setLoc(op.getLoc());
    if (auto found = chains.find(&op); found != chains.end()) {
      if (&op == found->second.steps.back()) {
        emit(found->second);
      }
      continue;
    }
    // An op with no overload of `emit` fails the build.
    TypeSwitch<Operation *>(&op)
        .Case<
#define GET_OP_LIST
#include "compiler/Dialect/Tile/TileOps.cpp.inc"
            >([&]<typename Op>(Op known) {
          if constexpr (!llvm::is_one_of<Op, ProgramOp, ResultOp, LimitOp,
                                         tile::YieldOp>::value) {
            emit(known);
          }
        });
  }
}

Int Emitter::evaluate(Indexed op, AffineExpr expr) {
  IndexDomain domain = getDomain(op);
  return kernel.evaluate(
      domain.simplify(expr), domain,
      llvm::map_to_vector(OperandRange(op.getIvsMutable()),
                          [&](Value iv) { return variables.lookup(iv); }));
}

void Emitter::emit(ParallelOp op) {
  const Shape &team = dispatch.team;
  for (auto [axis, iv] : llvm::enumerate(op.getIvs().drop_front())) {
    if (llvm::any_of(iv.getUsers(), [&](Operation *user) {
          return getThread(user) == thread || isa<LimitOp>(user);
        })) {
      variables[iv] = dispatch.getPlaceInTeam(kernel, static_cast<int>(axis));
    }
  }
  // Each team takes a run of the units.
  int64_t across = dispatch.cores[1] / team[1];
  int64_t teams = dispatch.cores[0] / team[0] * across;
  auto bound = [&](int64_t next) {
    return dispatch.perCore([&](int64_t row, int64_t col) {
      return op.getCounts()[0] *
             (row / team[0] * across + col / team[1] + next) / teams;
    });
  };
  Int first = kernel.argument("first_unit", bound(0));
  Int end = kernel.argument("end_unit", bound(1));
  if (setup) {
    setup->enter(op);
  }
  kernel.loop("unit", first, end, [&](Int unit) {
    variables[op.getIvs()[0]] = unit;
    emit(*op.getBody());
  });
  // A core may have had no unit.
  if (setup) {
    setup->forget();
  }
}

void Emitter::emitLoops(Loop loop, StringRef name, size_t first) {
  if (first == 0 && setup && countElements(loop.getCounts()) > 1) {
    setup->enter(loop);
  }
  if (first == loop.getCounts().size()) {
    return emit(loop->getRegion(0).front());
  }
  Int count = loop.getCounts()[first];
  for (auto limit : loop->getRegion(0).getOps<LimitOp>()) {
    count = min(count, evaluate(limit, 0U)).named("steps");
  }
  kernel.loop(name, count, [&](Int position) {
    variables[loop.getIvs()[first]] = position;
    emitLoops(loop, name, first + 1);
  });
}

void Emitter::emit(ForOp op) { emitLoops(op, "step"); }

void Emitter::emit(CollectOp op) {
  if (!isa<LoadOp>(op.getPiece())) {
    return emitLoops(op, "piece");
  }
  auto shared =
      op->hasOneUse() ? dyn_cast<MulticastOp>(*op->user_begin()) : nullptr;
  kernel.when(
      shared ? multicasts.at(shared.getAlong()).isSender() : Value(), [&] {
        blockAddress = kernel.callInt<GetWritePtrOp>(op.getType().getBuffer())
                           .named("block");
        emitLoops(op, "tile");
      });
}

void Emitter::emit(SyncOp op) {
  PagesType pages = op.getPages().value_or(nullptr);
  auto onPages = [&]<typename Call> {
    kernel.call<Call>(pages.getBuffer(), pages.getCount());
  };
  switch (op.getStep()) {
  case Sync::Reserve:
    return onPages.operator()<CBReserveBackOp>();
  case Sync::Push:
    return onPages.operator()<CBPushBackOp>();
  case Sync::Wait:
    return onPages.operator()<CBWaitFrontOp>();
  case Sync::Pop:
    return onPages.operator()<CBPopFrontOp>();
  case Sync::AwaitReads:
    return void(kernel.call<NocAsyncReadBarrierOp>());
  case Sync::FlushWrites:
    return void(kernel.call<NocAsyncWritesFlushedOp>());
  case Sync::AwaitWrites:
    return void(kernel.call<NocAsyncWriteBarrierOp>());
  case Sync::MeetPeers:
    return meetPeers(op);
  case Sync::AcquireDst:
    return void(kernel.call<TileRegsAcquireOp>());
  case Sync::CommitDst:
    return void(kernel.call<TileRegsCommitOp>());
  case Sync::AwaitDst:
    return void(kernel.call<TileRegsWaitOp>());
  case Sync::ReleaseDst:
    return void(kernel.call<TileRegsReleaseOp>());
  }
}

} // namespace mlir::tt
