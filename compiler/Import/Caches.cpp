// In the input a cache is memory: whatever reads it after an update sees that
// update, under any of its names. This makes each state a value of its own.
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Dialect/TTIR/CompositeOps.h"
#include "compiler/Import/Steps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tt::import {
namespace {

bool isUpdate(Operation *op) {
  return op->hasTrait<ttir::CacheUpdate>() &&
         op->getOperand(0).getType() == op->getResult(0).getType();
}

/// The values that an update, a loop or a branch hands on as this one.
SmallVector<Value, 2> getEarlierNames(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto loop = dyn_cast<scf::WhileOp>(argument.getOwner()->getParentOp());
    unsigned index = argument.getArgNumber();
    if (loop && argument.getOwner() == loop.getBeforeBody()) {
      return {loop.getInits()[index], loop.getYieldOp().getOperand(index)};
    }
    return loop ? getEarlierNames(loop.getResult(index))
                : SmallVector<Value, 2>();
  }
  Operation *op = value.getDefiningOp();
  unsigned index = cast<OpResult>(value).getResultNumber();
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    return {loop.getConditionOp().getArgs()[index]};
  }
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    return {branch.thenYield().getOperand(index),
            branch.elseYield().getOperand(index)};
  }
  if (isUpdate(op)) {
    return {op->getOperand(0)};
  }
  return {};
}

class Names {
public:
  /// The first name of what `value` names. Null if that depends on the path.
  Value getFirst(Value value) {
    SetVector<Value> names;
    names.insert(value);
    SetVector<Value> firsts;
    for (size_t next = 0; next < names.size() && firsts.size() <= 1; ++next) {
      Value name = names[next];
      SmallVector<Value, 2> earlier = getEarlierNames(name);
      if (earlier.empty() || known.contains(name)) {
        firsts.insert(known.lookup_or(name, name));
      } else {
        names.insert_range(earlier);
      }
    }
    return known[value] = firsts.size() == 1 ? firsts[0] : Value();
  }

  bool includes(ValueRange values, Value cache) {
    return llvm::any_of(values,
                        [&](Value value) { return getFirst(value) == cache; });
  }

private:
  DenseMap<Value, Value> known;
};

/// Gives a loop or a branch one more result, which is `cache`.
Operation *passThrough(Operation *op, Value cache) {
  OpBuilder builder(op);
  bool isLoop = isa<scf::WhileOp>(op);
  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       op->getResultTypes(), op->getAttrs());
  state.addTypes(cache.getType());
  if (isLoop) {
    state.addOperands(cache);
  }
  for (Region &old : op->getRegions()) {
    Region &region = *state.addRegion();
    region.takeBody(old);
    scf::IfOp::ensureTerminator(region, builder, op->getLoc());
    Operation *end = region.front().getTerminator();
    end->insertOperands(
        end->getNumOperands(),
        isLoop ? region.addArgument(cache.getType(), cache.getLoc()) : cache);
  }
  Operation *wider = builder.create(state);
  op->replaceAllUsesWith(wider->getResults().drop_back());
  op->erase();
  return wider;
}

/// Finds the caches, and passes each through the loops and branches that update
/// it.
LogicalResult findCaches(func::FuncOp program, CacheStates &caches) {
  Names names;
  llvm::MapVector<Operation *, SetVector<Value>> missing;
  for (Operation *op :
       llvm::filter_to_vector(getOpsInOrder(program), isUpdate)) {
    Value cache = names.getFirst(op->getOperand(0));
    if (!cache) {
      return op->emitOpError(
          "updates a tensor that a loop or a branch chooses among several, so "
          "the update could be lost; keep a cache in one place of the state");
    }
    caches[cache] = cache;
    for (Operation *outer = op->getParentOp();
         !outer->isAncestor(cache.getParentBlock()->getParentOp());
         outer = outer->getParentOp()) {
      auto loop = dyn_cast<scf::WhileOp>(outer);
      if (!names.includes(outer->getResults(), cache) ||
          (loop && !names.includes(loop.getBeforeArguments(), cache))) {
        missing[outer].insert(cache);
      }
    }
  }
  for (auto &[op, needed] : missing) {
    for (Operation *wider = op; Value cache : needed) {
      wider = passThrough(wider, cache);
    }
  }
  return success();
}

/// Makes each use of a cache in `block` a use of its latest state.
void useLatest(Block &block, CacheStates &latest, Names &names) {
  auto define = [&](ValueRange values) {
    for (Value value : values) {
      if (auto *found = latest.find(names.getFirst(value));
          found != latest.end()) {
        found->second = value;
      }
    }
  };
  define(block.getArguments());
  for (Operation &op : block) {
    for (OpOperand &use : op.getOpOperands()) {
      if (Value state = latest.lookup(names.getFirst(use.get()))) {
        use.set(state);
      }
    }
    for (Region &region : op.getRegions()) {
      if (isControlFlow(&op) && !region.empty()) {
        CacheStates inside = latest;
        useLatest(region.front(), inside, names);
      }
    }
    define(op.getResults());
  }
}

} // namespace

FailureOr<CacheStates> threadCaches(func::FuncOp program) {
  CacheStates latest;
  if (failed(findCaches(program, latest))) {
    return failure();
  }
  if (!latest.empty()) {
    Names names;
    useLatest(program.front(), latest, names);
  }
  return latest;
}

} // namespace mlir::tt::import
