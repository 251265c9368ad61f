#include "compiler/Analysis/TileRead.h"
#include "compiler/Dialect/TTKernel/BufferSpace.h"
#include "compiler/Dialect/Tile/TileOps.h"
#include "compiler/Passes.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::tt {

#define GEN_PASS_DEF_ASSIGNBUFFERS
#include "compiler/Passes.h.inc"

namespace {

using namespace tile;

/// How far one thread may run ahead of another.
constexpr int64_t kStreamTiles = 8;

/// A circular buffer, and the pages that pass through it one after another.
struct Buffer {
  /// Pages may share a buffer only if they agree on these.
  struct Kind {
    Thread producer = Thread::Compute;
    Thread consumer = Thread::Compute;
    /// What they are loaded from, if they are.
    Value source;
    DataType format = DataType::Float32;
    int64_t tiles = 0;
    bool feedsProduct = false;
    bool isAddedTo = false;
    bool isGathered = false;

    bool operator==(const Kind &) const = default;
  };

  int64_t getBytes() const {
    return copies * kind.tiles * getTileBytes(kind.format);
  }

  Kind kind;
  SmallVector<Value> values;
  /// The first and the last op at which it is in use, in the order of the text.
  unsigned begin = UINT_MAX;
  unsigned end = 0;
  /// Room for this many of its values, and the fewest that will do.
  int64_t copies = 1;
  int64_t leastCopies = 1;
};

class BufferAssigner {
public:
  BufferAssigner(ProgramOp program, const Target &target)
      : program(program), target(target) {}

  LogicalResult run() {
    groupPages();
    for (const auto *leader : groups) {
      if (!leader->isLeader()) {
        continue;
      }
      FailureOr<Buffer> buffer =
          describe(llvm::to_vector(groups.members(*leader)));
      if (failed(buffer)) {
        return failure();
      }
      add(*buffer);
    }
    return fit() ? place() : failure();
  }

private:
  /// Numbers the ops, and joins the values that are the same pages.
  void groupPages() {
    unsigned next = 0;
    program.walk([&](Operation *op, const WalkStage &stage) {
      if (stage.isBeforeAllRegions()) {
        spans[op].first = next++;
        llvm::for_each(op->getResults(),
                       [&](Value result) { join(result, result); });
      }
      spans[op].second = next - 1;
    });
    program.walk([&](Operation *op) {
      if (auto loop = dyn_cast<ForOp>(op)) {
        for (ValueRange values : std::array<ValueRange, 3>{
                 loop.getInits(), loop.getCarried(),
                 loop.getBody()->getTerminator()->getOperands()}) {
          for (auto [result, value] : llvm::zip(loop.getResults(), values)) {
            join(result, value);
          }
        }
      } else if (auto block = dyn_cast<CollectOp>(op)) {
        join(block, block.getPiece()->getResult(0));
        join(block, block.getOnto() ? block.getOnto() : block);
      } else if (auto shared = dyn_cast<MulticastOp>(op)) {
        join(shared, shared.getPages());
      }
    });
  }

  void join(Value a, Value b) {
    if (isa<PagesType>(a.getType())) {
      groups.unionSets(a, b);
    }
  }

  FailureOr<Buffer> describe(SmallVector<Value> values) {
    Buffer buffer;
    Buffer::Kind &kind = buffer.kind;
    SetVector<Operation *> producers;
    SetVector<Thread, SmallVector<Thread>, DenseSet<Thread>> consumers;
    bool isCarried = false;
    bool isTransposed = false;
    for (Value value : values) {
      Operation *op = value.getDefiningOp();
      isCarried |= !op;
      kind.tiles = std::max(kind.tiles, getPagesType(value).getCount());
      kind.isAddedTo |=
          isa_and_present<CollectOp>(op) && cast<CollectOp>(op).getOnto();
      if (isa_and_present<LoadOp, PackOp, GatherOp>(op)) {
        producers.insert(op);
      }
      cover(buffer, op ? op : value.getParentBlock()->getParentOp());
      for (Operation *user : value.getUsers()) {
        cover(buffer, value.getParentBlock()->findAncestorOpInBlock(*user));
        if (isa<StoreOp, ScatterOp, GatherOp, UnpackOp, ProductOp>(user)) {
          consumers.insert(*getThread(user));
        }
        kind.feedsProduct |= isa<ProductOp>(user);
        kind.isGathered |= isa<GatherOp>(user);
        isTransposed |=
            isa<UnpackOp>(user) && cast<UnpackOp>(user).getTransposed();
      }
    }
    Operation *producer = producers.front();
    auto load = dyn_cast<LoadOp>(producer);
    kind.producer = *getThread(producer);
    kind.consumer = consumers.empty() ? Thread::Compute : consumers.front();
    kind.source = load ? load.getSource() : Value();
    kind.format = isTransposed ? DataType::UInt16 : getFormat(producer, kind);
    if (consumers.size() > 1 || llvm::any_of(producers, [&](Operation *other) {
          return getThread(other) != kind.producer ||
                 (other != producer && getFormat(other, kind) != kind.format);
        })) {
      return producer->emitOpError(
          "gives pages that cannot pass through one circular buffer, which has "
          "one format, one thread that fills it and one that reads it; load "
          "or pack them once for each use");
    }
    // A step makes the next value while it still reads the last.
    buffer.copies = buffer.leastCopies = isCarried && !kind.isAddedTo ? 2 : 1;
    if (kind.producer != kind.consumer && !kind.isAddedTo && !kind.isGathered &&
        !isa<GatherOp>(producer)) {
      buffer.copies = std::max<int64_t>(2, kStreamTiles / kind.tiles);
    }
    buffer.values = std::move(values);
    return buffer;
  }

  void cover(Buffer &buffer, Operation *op) const {
    buffer.begin = std::min(buffer.begin, spans.lookup(op).first);
    buffer.end = std::max(buffer.end, spans.lookup(op).second);
  }

  /// Whether pages on either side of a gather are bf16 for the matrix unit.
  static bool gathersFactors(Operation *producer, const Buffer::Kind &kind) {
    Operation *own = isPiece(producer) ? producer->getParentOp() : producer;
    auto gather = cast<GatherOp>(kind.isGathered ? *own->user_begin() : own);
    return gather.getType().getLane() == LaneType::BF16 &&
           llvm::any_of(gather->getUsers(), llvm::IsaPred<ProductOp>);
  }

  DataType getFormat(Operation *producer, const Buffer::Kind &kind) {
    if (auto load = dyn_cast<LoadOp>(producer)) {
      return getRead(load).format;
    }
    if (isa<GatherOp>(producer) || kind.isGathered) {
      return program.getNarrowDst() || gathersFactors(producer, kind)
                 ? DataType::BFloat16
                 : DataType::Float32;
    }
    auto pack = cast<PackOp>(producer);
    LaneType lane = pack.getType().getLane();
    if (kind.consumer != Thread::Compute) {
      auto turned = pack.getInput().getDefiningOp<UnpackOp>();
      DataType format = DeviceLayout(program.getType()).format;
      // The packer keeps every bit only of an integer.
      bool asBits = (turned && turned.getTransposed()) ||
                    (!program.getFastMath() && format == DataType::BFloat16);
      return asBits ? DataType::UInt16 : format;
    }
    // An f32 buffer carries any 32 bits unchanged.
    bool rounds =
        lane == LaneType::BF16 &&
        (kind.feedsProduct || pack.getInput().getType().getLane() != lane);
    return rounds || program.getNarrowDst() ? DataType::BFloat16
                                            : DataType::Float32;
  }

  /// Loads of one source on one thread share their plan, and its caches.
  const TileRead &getRead(LoadOp load) {
    auto [entry, isNew] = reads.try_emplace(getReadKey(load));
    if (isNew) {
      entry->second = planRead(load, target);
    }
    return entry->second;
  }

  void add(const Buffer &buffer) {
    auto *earlier = llvm::find_if(buffers, [&](const Buffer &other) {
      return other.kind == buffer.kind && other.end < buffer.begin;
    });
    if (earlier == buffers.end()) {
      buffers.push_back(buffer);
      return;
    }
    earlier->values.append(buffer.values);
    earlier->end = buffer.end;
    earlier->copies = std::max(earlier->copies, buffer.copies);
    earlier->leastCopies = std::max(earlier->leastCopies, buffer.leastCopies);
  }

  /// Gives up depth, of the deepest buffers first, until they all fit.
  bool fit() {
    int64_t room = program.getL1Bytes(target);
    // The emitter adds the caches, and may add one more page.
    int64_t fixed = getTileBytes(DataType::Float32);
    size_t count = buffers.size() + program.getNarrowDst();
    program.walk([&](ScatterOp scatter) {
      reads[getReadKey(scatter)] = planWrite(scatter, target);
    });
    for (const TileRead &read : llvm::make_second_range(reads)) {
      fixed += read.getCacheBytes();
      count += read.getCaches().size();
    }
    if (count > ttkernel::kMaxCircularBuffers) {
      program.emitOpError("needs ")
          << count << " circular buffers, but a core has "
          << ttkernel::kMaxCircularBuffers;
      return false;
    }
    for (;;) {
      int64_t bytes = fixed;
      Buffer *deepest = nullptr;
      for (Buffer &buffer : buffers) {
        bytes += buffer.getBytes();
        if (buffer.copies > buffer.leastCopies &&
            (!deepest || std::pair(buffer.copies, buffer.getBytes()) >
                             std::pair(deepest->copies, deepest->getBytes()))) {
          deepest = &buffer;
        }
      }
      if (bytes <= room) {
        return true;
      }
      if (!deepest) {
        program.emitError() << "needs " << bytes
                            << " bytes of L1 for circular buffers, but the "
                               "tensors in L1 leave only "
                            << room;
        return false;
      }
      --deepest->copies;
    }
  }

  LogicalResult place() {
    BufferSpace space(target);
    for (const Buffer &buffer : buffers) {
      using ttkernel::CBPort;
      CBPort from = buffer.kind.producer != Thread::Compute ? CBPort::In0
                    : buffer.kind.consumer != Thread::Compute
                        ? CBPort::Out0
                        : CBPort::Intermed0;
      ttkernel::CBType cb = space.add(from, buffer.kind.format,
                                      buffer.copies * buffer.kind.tiles);
      for (Value value : buffer.values) {
        PagesType type = getPagesType(value);
        value.setType(PagesType::get(type.getContext(), type.getLane(),
                                     type.getCount(), cb));
        auto pack = value.getDefiningOp<PackOp>();
        if (pack && cb.getFormat() == DataType::UInt16 &&
            !program.getNarrowDst()) {
          encode(pack);
        }
      }
    }
    return success();
  }

  static void encode(PackOp pack) {
    ImplicitLocOpBuilder b(pack.getLoc(), pack);
    Value tiles = pack.getInput();
    IntegerAttr slot = b.getI64IntegerAttr(*getSlot(tiles));
    // It would cut off the bits that the packer was to round.
    if (DstType type = getDstType(tiles); type.getLane() != LaneType::BF16) {
      tiles = ApplyOp::create(
          b, b.getType<DstType>(LaneType::BF16, type.getCount()), Fn::Typecast,
          tiles, false, slot);
    }
    pack.getInputMutable().set(EncodeOp::create(b, tiles, slot));
  }

  ProgramOp program;
  const Target &target;
  DenseMap<Operation *, std::pair<unsigned, unsigned>> spans;
  llvm::EquivalenceClasses<Value> groups;
  DenseMap<ReadKey, TileRead> reads;
  SmallVector<Buffer, 0> buffers;
};

struct AssignBuffers final : impl::AssignBuffersBase<AssignBuffers> {
  void runOnOperation() override {
    if (failed(forEachTileProgram(
            getOperation(),
            [](ProgramOp program, const Target &target) -> LogicalResult {
              if (!hasSlots(program)) {
                return program.emitOpError("needs --tile-assign-dst first");
              }
              return hasBuffers(program)
                         ? success()
                         : BufferAssigner(program, target).run();
            }))) {
      signalPassFailure();
    }
  }
};

} // namespace
} // namespace mlir::tt
