// Pages are reserved before they are made and pushed after, awaited before
// their first use and popped after their last. Each section of math takes DST,
// and hands it to the packer.
#include "compiler/Dialect/Tile/TileOps.h"
#include "compiler/Passes.h"

namespace mlir::tt {

#define GEN_PASS_DEF_SYNCHRONIZE
#include "compiler/Passes.h.inc"

namespace {

using namespace tile;

/// Inserts steps in the order in which they are given.
class Inserter {
public:
  static Inserter before(Operation *op) { return Inserter(op); }
  static Inserter after(Operation *op) {
    Inserter inserter(op);
    inserter.builder.setInsertionPointAfter(op);
    return inserter;
  }

  Inserter &add(Thread thread, Sync step, Type pages = {}) {
    SyncOp::create(builder, thread, step,
                   pages ? TypeAttr::get(pages) : nullptr);
    return *this;
  }

private:
  explicit Inserter(Operation *op) : builder(op->getLoc(), op) {}

  ImplicitLocOpBuilder builder;
};

/// Whether a use hands the pages on, to be another value.
bool handsOn(Operation *user) {
  return isa<ForOp, tile::YieldOp, CollectOp, MulticastOp>(user);
}

LogicalResult consume(Value pages) {
  Block *block = pages.getParentBlock();
  SmallVector<Operation *> users;
  SmallVector<Operation *> takers;
  std::optional<Thread> thread;
  for (Operation *user : pages.getUsers()) {
    (handsOn(user) ? takers : users)
        .push_back(block->findAncestorOpInBlock(*user));
    thread = handsOn(user) ? thread : getThread(user);
  }
  llvm::sort(users,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  if (takers.size() > 1 ||
      (!takers.empty() &&
       (!llvm::is_contained(pages.getUsers(), takers[0]) ||
        (!users.empty() && !users.back()->isBeforeInBlock(takers[0]))))) {
    return takers[0]->emitOpError(
        "takes over pages, so it must be their last use, and in their block");
  }
  // What a loop carries may go unread.
  if (users.empty() && takers.empty()) {
    Inserter::before(pages.getDefiningOp()
                         ? pages.getDefiningOp()->getNextNode()
                         : &block->front())
        .add(Thread::Compute, Sync::Wait, pages.getType())
        .add(Thread::Compute, Sync::Pop, pages.getType());
  }
  if (!users.empty()) {
    Inserter::before(users.front()).add(*thread, Sync::Wait, pages.getType());
  }
  if (!users.empty() && takers.empty()) {
    Inserter end = Inserter::after(users.back());
    if (thread != Thread::Compute) {
      end.add(*thread, Sync::FlushWrites);
    }
    end.add(*thread, Sync::Pop, pages.getType());
  }
  return success();
}

/// `first` is the section's first op.
void produce(PackOp pack, Operation *first) {
  constexpr Thread kCompute = Thread::Compute;
  Type pages = pack.getType();
  Inserter start = Inserter::before(first);
  // Their buffer holds them exactly, so this piece lands on its own old sums.
  if (isAdded(pack)) {
    start.add(kCompute, Sync::Wait, pages).add(kCompute, Sync::Pop, pages);
  }
  start.add(kCompute, Sync::AcquireDst);
  Inserter::before(pack)
      .add(kCompute, Sync::CommitDst)
      .add(kCompute, Sync::Reserve, pages)
      .add(kCompute, Sync::AwaitDst);
  Inserter::after(pack)
      .add(kCompute, Sync::ReleaseDst)
      .add(kCompute, Sync::Push, pages);
}

/// Loads, or collects of them, that stand together and share one barrier.
using Reads = SmallVector<Operation *>;

void produce(const Reads &reads) {
  Thread thread = *getThread(reads.front());
  Inserter end = Inserter::after(reads.back());
  end.add(thread, Sync::AwaitReads);
  for (Operation *read : reads) {
    Value pages = read->getResult(0);
    Inserter::before(read).add(thread, Sync::Reserve, pages.getType());
    auto shared = pages.hasOneUse() ? dyn_cast<MulticastOp>(*pages.user_begin())
                                    : nullptr;
    if (shared) {
      Inserter::after(shared).add(thread, Sync::Push, pages.getType());
    } else {
      end.add(thread, Sync::Push, pages.getType());
    }
  }
}

bool mayJoin(const Reads &reads, Operation *read) {
  return reads.back() == read->getPrevNode() &&
         getThread(reads.back()) == getThread(read) &&
         llvm::none_of(reads, [&](Operation *other) {
           return getPagesType(other->getResult(0)).getBuffer() ==
                  getPagesType(read->getResult(0)).getBuffer();
         });
}

LogicalResult synchronize(ProgramOp program) {
  SmallVector<Value> pages;
  SmallVector<Reads> reads;
  SmallVector<GatherOp> gathers;
  SmallVector<std::pair<PackOp, Operation *>> sections;
  std::array<bool, getMaxEnumValForThread() + 1> writes = {};
  program.getBody()->walk([&](Operation *op) {
    auto isPages = [](Value value) { return isa<PagesType>(value.getType()); };
    llvm::copy_if(op->getResults(), std::back_inserter(pages), isPages);
    if (auto loop = dyn_cast<ForOp>(op)) {
      llvm::copy_if(loop.getCarried(), std::back_inserter(pages), isPages);
    } else if (auto pack = dyn_cast<PackOp>(op)) {
      while (op->getPrevNode() &&
             llvm::any_of(op->getPrevNode()->getResults(), isDst)) {
        op = op->getPrevNode();
      }
      sections.emplace_back(pack, op);
    } else if (auto gather = dyn_cast<GatherOp>(op)) {
      gathers.push_back(gather);
    } else if (isa<StoreOp, ScatterOp, MulticastOp>(op)) {
      writes[static_cast<size_t>(*getThread(op))] = true;
    } else if (auto block = dyn_cast<CollectOp>(op);
               block ? isa<LoadOp>(block.getPiece())
                     : isa<LoadOp>(op) && !isPiece(op)) {
      (!reads.empty() && mayJoin(reads.back(), op) ? reads.back()
                                                   : reads.emplace_back())
          .push_back(op);
    }
  });
  // The cores agree that they have room while their pages are still being made.
  for (GatherOp gather : gathers) {
    Inserter::before(gather)
        .add(Thread::Writer, Sync::Reserve, gather.getType())
        .add(Thread::Writer, Sync::MeetPeers);
  }
  // Each later insertion lands nearer to its op, so a push comes before any
  // wait.
  if (llvm::any_of(pages, [](Value value) { return failed(consume(value)); })) {
    return failure();
  }
  for (auto [pack, first] : sections) {
    produce(pack, first);
  }
  for (const Reads &together : reads) {
    produce(together);
  }
  for (GatherOp gather : gathers) {
    Inserter::after(gather).add(Thread::Writer, Sync::Push, gather.getType());
  }
  for (Thread thread : {Thread::Reader, Thread::Writer}) {
    if (writes[static_cast<size_t>(thread)]) {
      Inserter::before(program.getBody()->getTerminator())
          .add(thread, Sync::AwaitWrites);
    }
  }
  return success();
}

struct Synchronize final : impl::SynchronizeBase<Synchronize> {
  void runOnOperation() override {
    if (failed(forEachTileProgram(
            getOperation(),
            [](ProgramOp program, const Target &) -> LogicalResult {
              if (!hasSlots(program) || !hasBuffers(program)) {
                return program.emitOpError(
                    "needs --tile-assign-dst and --tile-assign-buffers first");
              }
              return isSynchronized(program) ? success() : synchronize(program);
            }))) {
      signalPassFailure();
    }
  }
};

} // namespace
} // namespace mlir::tt
