// DST is handed to the packer as a whole, so values last only until the next
// pack. A *section* is a pack and the ops that compute its operand. Any value
// that must outlast its section waits in L1: it is packed, and unpacked again.
#include "compiler/Analysis/SfpuChain.h"
#include "compiler/Dialect/Tile/TileBuilder.h"
#include "compiler/Passes.h"

#include "mlir/IR/Iterators.h"

namespace mlir::tt {

#define GEN_PASS_DEF_ASSIGNDST
#include "compiler/Passes.h.inc"

namespace {

using namespace tile;

/// Whether a value is cheaper to fetch again at each use than to keep.
bool isFetched(Value value) {
  return isa_and_present<UnpackOp, FillOp>(value.getDefiningOp());
}

bool givesDst(Operation *op) { return llvm::any_of(op->getResults(), isDst); }

SmallVector<OpOperand *> getDstOperands(Operation *op) {
  return llvm::filter_to_vector(
      llvm::make_pointer_range(op->getOpOperands()),
      [](OpOperand *use) { return isDst(use->get()); });
}

/// Makes a value wait in L1 for its uses.
void stage(Value value, TileBuilder &b) {
  b.setInsertionPointAfterValue(value);
  DstType type = getDstType(value);
  Value pages = b.pack(value);
  value.replaceAllUsesExcept(
      b.unpack(pages, b.constant(0), type.getLane(), type.getCount()),
      pages.getDefiningOp());
}

/// Makes a loop carry pages in place of its values in DST.
void carryInL1(ForOp loop, TileBuilder &b) {
  for (auto [init, carried, yielded, result] :
       llvm::zip(loop.getInitsMutable(), loop.getCarried(),
                 loop.getBody()->getTerminator()->getOpOperands(),
                 loop.getResults())) {
    if (!isDst(result)) {
      continue;
    }
    DstType type = getDstType(result);
    loop->removeAttr("slot");
    for (OpOperand *given : {&init, &yielded}) {
      b.setInsertionPoint(given->getOwner());
      given->set(b.pack(given->get()));
    }
    for (Value taken : std::array<Value, 2>{carried, result}) {
      taken.setType(init.get().getType());
      b.setInsertionPointAfterValue(taken);
      UnpackOp tiles =
          b.unpack(taken, b.constant(0), type.getLane(), type.getCount());
      taken.replaceAllUsesExcept(tiles, tiles);
    }
  }
}

/// Whether a loop can run within a section, and keep its value in DST.
bool fitsSection(ForOp loop) {
  auto isLocal = [&](Operation *user) { return user->getParentOp() == loop; };
  return loop.getNumResults() == 1 &&
         llvm::all_of(loop.getCarried()[0].getUsers(), isLocal) &&
         llvm::all_of(loop.getBody()->without_terminator(), [](Operation &op) {
           auto block = dyn_cast<CollectOp>(op);
           return givesDst(&op) || isa<LoadOp, MulticastOp>(op) ||
                  (block && isa<LoadOp>(block.getPiece()));
         });
}

/// Stages each value that is used by several sections, or in a loop within its
/// block. Gives whether there was any.
bool stageShared(Block &block, TileBuilder &b) {
  DenseMap<Operation *, Operation *> sections;
  bool changed = false;
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    sections[&op] = &op;
    if (!givesDst(&op) || isFetched(op.getResult(0))) {
      continue;
    }
    auto users = llvm::map_to_vector(
        op.getUsers(), [&](Operation *user) { return sections.lookup(user); });
    if (llvm::all_equal(users) && users[0]) {
      sections[&op] = users[0];
    } else {
      stage(op.getResult(0), b);
      sections[op.getNextNode()] = sections[&op] = op.getNextNode();
      changed = true;
    }
  }
  return changed;
}

void eraseUnused(ProgramOp program) {
  program.getBody()->walk<WalkOrder::PostOrder, ReverseIterator>(
      [](Operation *op) {
        if (op->getNumResults() != 0 && isOpTriviallyDead(op)) {
          op->erase();
        }
      });
}

void formSections(ProgramOp program, TileBuilder &b) {
  for (bool changed = true; std::exchange(changed, false);) {
    eraseUnused(program);
    program.walk([&](ForOp loop) {
      if (givesDst(loop) && !fitsSection(loop)) {
        carryInL1(loop, b);
      }
    });
    eraseUnused(program);
    program.walk([&](Block *block) { changed |= stageShared(*block, b); });
  }
}

/// Moves a section's ops together, in the order that needs fewest slots as far
/// as they are a tree: an op's neediest operand comes first. The steps of a
/// chain count as one op, so that they stand together.
class Orderer {
public:
  explicit Orderer(int64_t mostOthers) : mostOthers(mostOthers) {}

  /// Places before `end` what computes `use`.
  void gather(OpOperand &use, Operation *end) {
    Operation *op = use.get().getDefiningOp();
    if (op && isFetched(use.get())) {
      use.set(OpBuilder(end).clone(*op)->getResult(0));
    } else if (op && placed.insert(op).second) {
      auto chain = SfpuChain::endingAt(op, mostOthers, /*adjacent=*/false);
      for (OpOperand *operand : sortByNeed(chain.getInputs())) {
        gather(*operand, end);
      }
      for (Operation *step : chain.steps) {
        step->moveBefore(end);
      }
      if (auto loop = dyn_cast<ForOp>(op)) {
        Operation *yield = loop.getBody()->getTerminator();
        gather(yield->getOpOperand(0), yield);
      }
    }
  }

private:
  SmallVector<OpOperand *> sortByNeed(SmallVector<OpOperand *> operands) {
    auto rank = [&, given = operands](OpOperand *use) {
      return std::tuple(-countSlots(use->get()), isFetched(use->get()),
                        llvm::find(given, use) - given.begin());
    };
    llvm::sort(operands,
               [&](OpOperand *a, OpOperand *b) { return rank(a) < rank(b); });
    return operands;
  }

  int64_t countSlots(Value value) {
    Operation *op = value.getDefiningOp();
    if (!op || needs.contains(op)) {
      return op ? needs.lookup(op) : 1;
    }
    int64_t count = getDstType(value).getCount();
    int64_t need = isa<ExactProductOp>(op) ? 4 : count;
    for (auto [held, operand] :
         llvm::enumerate(sortByNeed(getDstOperands(op)))) {
      need = std::max(need, countSlots(operand->get()) +
                                static_cast<int64_t>(held) * count);
    }
    if (auto loop = dyn_cast<ForOp>(op)) {
      need = std::max(
          need, countSlots(loop.getBody()->getTerminator()->getOperand(0)));
    }
    return needs[op] = need;
  }

  int64_t mostOthers;
  DenseSet<Operation *> placed;
  DenseMap<Operation *, int64_t> needs;
};

/// Gives the values of one ordered section their slots.
class SlotAssigner {
public:
  explicit SlotAssigner(int64_t count) : holders(count), isTouched(count) {}

  /// Takes the ops that give DST and end just before `end`. If they do not fit,
  /// `getLive` is what filled DST.
  LogicalResult assignUpTo(Operation *end) {
    Operation *first = end;
    while (first->getPrevNode() && givesDst(first->getPrevNode())) {
      first = first->getPrevNode();
    }
    for (Operation *op = first; op != end; op = op->getNextNode()) {
      if (failed(assign(op))) {
        return failure();
      }
    }
    return success();
  }

  SmallVector<Value> getLive() const {
    return llvm::filter_to_vector(holders, [](Value value) { return !!value; });
  }

private:
  void hold(Value value, int64_t slot) {
    int64_t count = getDstType(value).getCount();
    std::fill_n(&holders[slot], count, value);
    std::fill_n(&isTouched[slot], count, true);
    if (Operation *op = value.getDefiningOp()) {
      op->setAttr("slot", Builder(op).getI64IntegerAttr(slot));
    }
  }

  void release(Value value) { llvm::replace(holders, value, Value()); }

  LogicalResult allocate(Value value) {
    int64_t count = getDstType(value).getCount();
    auto *free = std::search_n(holders.begin(), holders.end(), count, Value());
    if (free == holders.end()) {
      return failure();
    }
    int64_t slot = free - holders.begin();
    if (auto fill = value.getDefiningOp<FillOp>()) {
      fill.setCleared(
          depth == 0 && startsProduct(fill) &&
          !llvm::is_contained(ArrayRef(isTouched).slice(slot, count), true));
    }
    hold(value, slot);
    return success();
  }

  static bool startsProduct(FillOp fill) {
    Operation *user = *fill->user_begin();
    if (auto loop = dyn_cast<ForOp>(user);
        loop && loop.getCarried()[0].hasOneUse()) {
      user = *loop.getCarried()[0].user_begin();
    }
    return isa<ProductOp>(user) &&
           fill.getValue() == Builder(fill).getF32FloatAttr(0);
  }

  static CopyOp copy(OpOperand &use) {
    OpBuilder builder(use.getOwner());
    auto op = CopyOp::create(builder, use.getOwner()->getLoc(), use.get(),
                             IntegerAttr());
    use.set(op);
    return op;
  }

  LogicalResult assign(Operation *op) {
    SmallVector<OpOperand *> operands = getDstOperands(op);
    if (operands.empty()) {
      return allocate(op->getResult(0));
    }
    auto isNeededLater = [&](Value value) {
      return llvm::any_of(value.getUsers(), [&](Operation *user) {
        return op->isBeforeInBlock(user);
      });
    };
    // The first operand is overwritten, and no two may share a slot.
    SmallVector<Value> values;
    for (OpOperand *use : operands) {
      if ((values.empty() ? isNeededLater(use->get())
                          : llvm::is_contained(values, use->get())) &&
          failed(allocate(copy(*use)))) {
        return failure();
      }
      values.push_back(use->get());
    }
    if (isa<ExactProductOp>(op) &&
        holders !=
            SmallVector<Value>{values[0], values[1], values[2], Value()}) {
      return failure();
    }
    int64_t slot = llvm::find(holders, values[0]) - holders.begin();
    for (Value value : values) {
      if (!isNeededLater(value)) {
        release(value);
      }
    }
    if (isa<ExactProductOp>(op)) {
      isTouched.back() = true;
    }
    hold(op->getResult(0), slot);
    auto loop = dyn_cast<ForOp>(op);
    return loop ? assignBody(loop, slot) : success();
  }

  LogicalResult assignBody(ForOp loop, int64_t slot) {
    SmallVector<Value> outside = holders;
    OpOperand &yielded = loop.getBody()->getTerminator()->getOpOperand(0);
    hold(loop.getCarried()[0], slot);
    ++depth;
    if (failed(assignUpTo(yielded.getOwner()))) {
      return failure();
    }
    --depth;
    if (getSlot(yielded.get()) != slot) {
      copy(yielded).setSlot(slot);
    }
    holders = outside;
    return success();
  }

  SmallVector<Value> holders;
  SmallVector<bool> isTouched;
  int depth = 0;
};

void eraseCopies(ProgramOp program) {
  program.walk([](CopyOp copy) {
    copy.replaceAllUsesWith(copy.getInput());
    copy.erase();
  });
}

/// Frees a slot, where `live` filled them all. Fails if nothing can wait in L1.
LogicalResult spill(ProgramOp program, SmallVector<Value> live,
                    TileBuilder &b) {
  for (Value &value : live) {
    value = value.getDefiningOp<CopyOp>() ? value.getDefiningOp()->getOperand(0)
                                          : value;
  }
  eraseCopies(program);
  llvm::erase_if(live, isFetched);
  if (live.empty()) {
    return failure();
  }
  // One with several uses holds its slot longest. A loop's own is dearest.
  Value chosen = *llvm::min_element(live, [](Value x, Value y) {
    return std::pair(isa<BlockArgument>(x), x.hasOneUse()) <
           std::pair(isa<BlockArgument>(y), y.hasOneUse());
  });
  if (isa<BlockArgument>(chosen)) {
    carryInL1(cast<ForOp>(chosen.getParentBlock()->getParentOp()), b);
  } else {
    stage(chosen, b);
  }
  return success();
}

LogicalResult assignDst(ProgramOp program) {
  TileBuilder b(program);
  // By pack, in order: how much shorter its section's chains must be to fit.
  SmallVector<int64_t> cuts;
  for (;;) {
    formSections(program, b);
    SmallVector<PackOp> packs;
    program.walk([&](PackOp pack) { packs.push_back(pack); });
    cuts.resize(packs.size());
    for (auto [pack, cut] : llvm::zip(packs, cuts)) {
      Orderer(SfpuChain::kMostOthers - cut)
          .gather(pack.getInputMutable(), pack);
    }
    eraseUnused(program);
    std::optional<SlotAssigner> assigner;
    auto *full = llvm::find_if(packs, [&](PackOp pack) {
      return failed(assigner.emplace(program.getSlotCount()).assignUpTo(pack));
    });
    if (full == packs.end()) {
      return success();
    }
    if (int64_t &cut = cuts[full - packs.begin()];
        cut < SfpuChain::kMostOthers) {
      ++cut;
      eraseCopies(program);
      continue;
    }
    if (failed(spill(program, assigner->getLive(), b))) {
      return full->emitOpError("needs more than DST's ")
             << program.getSlotCount() << " slots for one op";
    }
    cuts.truncate(full - packs.begin());
  }
}

struct AssignDst final : impl::AssignDstBase<AssignDst> {
  void runOnOperation() override {
    if (failed(forEachTileProgram(
            getOperation(), [](ProgramOp program, const Target &) {
              return hasSlots(program) ? success() : assignDst(program);
            }))) {
      signalPassFailure();
    }
  }
};

} // namespace
} // namespace mlir::tt
