#include "compiler/Analysis/CostModel.h"
#include "compiler/Analysis/DeviceSupport.h"
#include "compiler/Analysis/FixedValues.h"
#include "compiler/Analysis/Narrowness.h"
#include "compiler/Dialect/Core/CoreOps.h"
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Passes.h"

#include "mlir/IR/IRMapping.h"

#include <set>

namespace mlir::tt {

#define GEN_PASS_DEF_FUSE
#include "compiler/Passes.h.inc"

namespace {

using OpSet = llvm::SmallSetVector<Operation *, 16>;

bool isFusible(Operation *op) {
  return isCore(op) && !isa<core::ConstantOp, core::ToLayoutOp>(op);
}

/// The op that gives `operand` to `user`, if the two could share a dispatch.
Operation *findProducer(Value operand, Operation *user) {
  Operation *op = operand.getDefiningOp();
  return op && isFusible(op) && op->getBlock() == user->getBlock() ? op
                                                                   : nullptr;
}

std::optional<double> estimate(const OpSet &group, const Target &target) {
  std::optional<IndexSpace> space = IndexSpace::find(
      group.front()->getResult(0),
      [&](Operation *op) { return group.contains(op); }, target);
  return space ? std::optional(estimateDispatch(*space, target)) : std::nullopt;
}

bool isBroadcast(Operation *op) {
  return isa<core::RemapOp>(op) && op->getNumOperands() == 1 &&
         countElements(getShape(op->getOperand(0))) <
             countElements(getShape(op->getResult(0)));
}

bool mayJoin(Operation *op, const OpSet &group) {
  if (!mayFuse(op, group.front())) {
    return false;
  }
  // A dispatch has one compute configuration, which remaps do not use.
  return isa<core::RemapOp>(op) || llvm::all_of(group, [&](Operation *other) {
           return isa<core::RemapOp>(other) || computeAlike(op, other);
         });
}

/// A product, with what must not part from it. That is the transpose of its
/// rhs, on which products that share their lhs must agree; and where `op`
/// rounds it, that and any scale, bias and residual, or else the product would
/// be stored unrounded.
OpSet findProductOps(Operation *op, const Target &target) {
  OpSet ops;
  ops.insert(op);
  auto add = [&](Value operand, auto isWanted) {
    Operation *from = findProducer(operand, op);
    return from && from->hasOneUse() && isWanted(from) && ops.insert(from);
  };
  if (applies(op, Fn::Typecast) && getElementType(op->getResult(0)).isBF16()) {
    for (int sums = 0; sums < 2; ++sums) {
      add(ops.back()->getOperand(0),
          [](Operation *sum) { return applies(sum, Fn::Add); });
    }
    add(ops.back()->getOperand(0),
        [](Operation *scaled) { return applies(scaled, Fn::Multiply); });
    add(ops.back()->getOperand(0), llvm::IsaPred<core::ContractOp>);
  }
  auto product = dyn_cast<core::ContractOp>(ops.back());
  if (!product) {
    return {};
  }
  add(product.getRhs(), [&](Operation *remap) {
    return isa<core::RemapOp>(remap) &&
           findTransposed(Access::ofRemap(remap), target);
  });
  return ops;
}

/// What fusion knows of a program before it starts.
class Survey {
public:
  Survey(func::FuncOp program, const Target &target)
      : fixed(findFixedValues(program)) {
    DenseSet<Operation *> attending;
    // Several attentions may share the remaps that make their mask.
    auto isAttending = [&](Operation *op) {
      return !isa<core::RemapOp>(op) && attending.contains(op);
    };
    for (Operation *op : getOpsInOrder(program)) {
      OpSet unit;
      std::optional<Attention> attention = Attention::match(op);
      if (attention) {
        unit.insert_range(llvm::reverse(attention->ops));
      } else {
        unit = findProductOps(op, target);
      }
      if (unit.size() > 1 && llvm::none_of(unit, isAttending) &&
          llvm::all_of(unit,
                       [&](Operation *each) { return mayJoin(each, unit); }) &&
          estimate(unit, target)) {
        units[unit.front()] = unit;
        if (attention) {
          attending.insert_range(unit);
        }
      }
    }
  }

  /// An op, and those before it that would fit no dispatch one by one.
  OpSet getUnit(Operation *op) const {
    OpSet unit = units.lookup(op);
    unit.insert(op);
    return unit;
  }

  bool isFixed(Operation *op) const { return fixed.contains(op->getResult(0)); }

private:
  DenseSet<Value> fixed;
  DenseMap<Operation *, OpSet> units;
};

class RegionGrower {
public:
  RegionGrower(Operation *root, const Survey &survey, const Target &target)
      : survey(survey), target(target) {
    OpSet unit = survey.getUnit(root);
    state.group = unit;
    absorb(unit, state);
    state.cost = *estimate(unit, target);
    offerProducers(unit);
  }

  /// Returns the ops to group with the root, users before their producers.
  SmallVector<Operation *> grow() {
    addProducers();
    addPrologue();
    auto ops = llvm::to_vector(state.group);
    llvm::sort(ops, IsLater());
    return ops;
  }

private:
  struct State {
    OpSet group;
    /// These have no user outside the group, and so are not computed twice.
    OpSet absorbed;
    /// Of the group, and of the dispatches that joining it has saved since.
    double cost = 0;
  };

  struct IsLater {
    bool operator()(Operation *a, Operation *b) const {
      return b->isBeforeInBlock(a);
    }
  };

  /// The unit's first op is known to have no user outside the group.
  static void absorb(const OpSet &unit, State &state) {
    for (Operation *op : unit) {
      if (op == unit.front() || isDying(op, state)) {
        state.absorbed.insert(op);
      }
    }
  }

  static bool isDying(Operation *op, const State &state) {
    return llvm::all_of(op->getUsers(), [&](Operation *user) {
      return state.absorbed.contains(user);
    });
  }

  /// Adds the group that computes a product's lhs, which fits only as a whole.
  void addPrologue() {
    const auto *product =
        llvm::find_if(state.group, llvm::IsaPred<core::ContractOp>);
    Operation *last = product == state.group.end() ? nullptr : *product;
    while (last && state.group.contains(last)) {
      last = findProducer(last->getOperand(0), last);
    }
    if (!last || !canHavePrologue(cast<core::ContractOp>(*product)) ||
        !isa<core::ElementwiseOp, core::RemapOp>(last) ||
        !isDying(last, state) || survey.isFixed(last) ||
        survey.getUnit(last).size() > 1) {
      return;
    }
    RegionGrower earlier(last, survey, target);
    earlier.addProducers();
    OpSet both = state.group;
    for (Operation *op : earlier.state.group) {
      if (!mayJoin(op, both)) {
        return;
      }
      both.insert(op);
    }
    if (std::optional<double> cost = estimate(both, target);
        cost && *cost <= state.cost + earlier.state.cost) {
      state.group = both;
    }
  }

  void addProducers() {
    while (!candidates.empty()) {
      Operation *op = candidates.extract(candidates.begin()).value();
      if (!state.group.contains(op)) {
        tryAdding(op, state, /*depth=*/0);
      }
    }
  }

  void offerProducers(const OpSet &unit) {
    for (Operation *op : unit) {
      for (Value operand : op->getOperands()) {
        if (Operation *producer = findProducer(operand, op)) {
          candidates.insert(producer);
        }
      }
    }
  }

  /// Adds `op` if that pays. Work on a broadcast value pays only once the
  /// reduction that it follows has joined, so this looks ahead along producers.
  /// So it does for a broadcast, which may make a gather unnecessary.
  bool tryAdding(Operation *op, State next, int depth) {
    constexpr int kLookahead = 6;
    OpSet unit = survey.getUnit(op);
    bool dies = isDying(op, next);
    if (!(dies || (isRemapOrCast(op) && unit.size() == 1)) ||
        isLastingUpdate(op) || !mayJoin(op, next.group) ||
        next.group.contains(op)) {
      return false;
    }
    next.group.insert_range(unit);
    // What an initializer can do costs a run nothing, but a broadcast would
    // fill memory.
    if (!survey.isFixed(op) || isBroadcast(op) ||
        survey.isFixed(next.group.front())) {
      next.cost +=
          *estimate(unit, target) / (dies ? 1 : op->getResult(0).getNumUses());
    }
    if (dies) {
      absorb(unit, next);
    }
    std::optional<double> cost = estimate(next.group, target);
    if (cost && *cost <= next.cost) {
      next.cost = *cost;
      state = std::move(next);
    } else if (depth == kLookahead ||
               llvm::none_of(op->getOperands(), [&](Value operand) {
                 Operation *producer = findProducer(operand, op);
                 return producer && (cost || isBroadcast(producer)) &&
                        tryAdding(producer, next, depth + 1);
               })) {
      return false;
    }
    offerProducers(unit);
    return true;
  }

  const Survey &survey;
  const Target &target;
  State state;
  /// Latest first, so that all of an op's users are decided before it is.
  std::set<Operation *, IsLater> candidates;
};

/// Replaces the group's first op by a region with copies of them all.
void outline(ArrayRef<Operation *> group) {
  Operation *root = group.front();
  OpBuilder builder(root);
  auto region = RegionOp::create(builder, root->getLoc(),
                                 root->getResult(0).getType(), ValueRange());
  Block *body = builder.createBlock(&region.getBodyRegion());
  IRMapping mapping;
  for (Operation *op : llvm::reverse(group)) {
    for (Value operand : op->getOperands()) {
      if (mapping.contains(operand)) {
        continue;
      }
      if (getSplat(operand) && !isa<core::ToLayoutOp>(op)) {
        builder.clone(*operand.getDefiningOp(), mapping);
        continue;
      }
      region.getInputsMutable().append(operand);
      mapping.map(operand,
                  body->addArgument(getTensorType(operand).dropEncoding(),
                                    operand.getLoc()));
    }
    if (isa<core::ToLayoutOp>(op)) {
      mapping.map(op->getResult(0), body->getArgument(0));
    } else {
      builder.clone(*op, mapping);
    }
  }
  YieldOp::create(builder, root->getLoc(), mapping.lookup(root->getResult(0)));
  root->replaceAllUsesWith(region);
}

LogicalResult checkInput(Operation *op) {
  if (!isCore(op)) {
    return op->emitOpError(
        "needs --ttir-decompose first; --ttir-to-ttmetal-pipeline runs it");
  }
  if (isa<core::ConstantOp>(op)) {
    return success();
  }
  if (std::optional<std::string> reason = explainUnsupported(op)) {
    return op->emitOpError("cannot run on the device: ")
           << *reason << "; --ttir-to-ttmetal-pipeline lowers any op";
  }
  if (isFusible(op) && (hasWideTypes(op) || needsHolders(op))) {
    return op->emitOpError("needs --ttir-")
           << (hasWideTypes(op) ? "split-wide" : "widen-narrow")
           << "-types first; "
              "--ttir-to-ttmetal-pipeline runs it";
  }
  return success();
}

/// Kernels that compute take tensors in the compiler's own layout.
void retileOperands(func::FuncOp program) {
  for (Operation *op :
       llvm::filter_to_vector(getOpsInOrder(program), isFusible)) {
    for (Value operand : op->getOperands()) {
      if (RankedTensorType type = getTensorType(operand);
          !hasTiledLayout(type)) {
        OpBuilder builder(op);
        builder.setInsertionPointAfterValue(operand);
        Value tiled = core::ToLayoutOp::create(builder, operand.getLoc(),
                                               getTiledType(type), operand);
        operand.replaceUsesWithIf(
            tiled, [](OpOperand &use) { return isFusible(use.getOwner()); });
      }
    }
  }
}

LogicalResult formRegions(func::FuncOp program, const Target &target) {
  retileOperands(program);
  auto ops = llvm::filter_to_vector(getOpsInOrder(program), isGraphOp);
  if (llvm::any_of(ops, [](Operation *op) { return failed(checkInput(op)); })) {
    return failure();
  }
  Survey survey(program, target);
  for (Operation *op : llvm::reverse(ops)) {
    // A tensor reaches the host by a transfer.
    bool leavesDevice =
        isa<core::ToLayoutOp>(op) && !isOnDevice(op->getResult(0).getType());
    if (!op->use_empty() && !isa<core::ConstantOp>(op) && !leavesDevice) {
      outline(isFusible(op) ? RegionGrower(op, survey, target).grow()
                            : SmallVector<Operation *>{op});
    }
    if (op->use_empty()) {
      op->erase();
    }
  }
  return success();
}

struct Fuse final : impl::FuseBase<Fuse> {
  void runOnOperation() override {
    FailureOr<Target> target = Target::get(getOperation());
    if (failed(target) ||
        failed(forEachProgram(getOperation(), [&](func::FuncOp program) {
          return formRegions(program, *target);
        }))) {
      signalPassFailure();
    }
  }
};

} // namespace
} // namespace mlir::tt
