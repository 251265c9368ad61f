#include "compiler/Transforms/Outlining.h"

#include "compiler/Dialect/TT/Programs.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tt {

SmallVector<Group> findGroups(Block &graph,
                              function_ref<bool(Operation *)> isMember,
                              size_t limit) {
  llvm::MapVector<Operation *, unsigned> members;
  llvm::IntEqClasses classes;
  // Both go by the leader of a class.
  DenseSet<unsigned> closed;
  SmallVector<size_t> sizes;
  for (Operation &op : graph) {
    bool joins = isMember(&op);
    unsigned own = members.size();
    if (joins) {
      members[&op] = own;
      classes.grow(own + 1);
      sizes.push_back(1);
    }
    for (Value operand : getUsedValues(&op)) {
      auto *producer = members.find(operand.getDefiningOp());
      if (producer == members.end()) {
        continue;
      }
      unsigned other = classes.findLeader(producer->second);
      if (other == own) {
        continue;
      }
      // The slack lets an op that fills a group still take in its constants.
      if (!joins || closed.contains(other) || sizes[other] >= limit ||
          sizes[own] >= 2 * limit) {
        closed.insert(other);
        continue;
      }
      size_t size = sizes[own] + sizes[other];
      own = classes.join(other, own);
      sizes[own] = size;
    }
  }
  classes.compress();
  SmallVector<Group> groups(classes.getNumClasses());
  for (auto [op, number] : members) {
    groups[classes[number]].push_back(op);
  }
  return groups;
}

GroupBoundary::GroupBoundary(ArrayRef<Operation *> group) {
  DenseSet<Operation *> members(group.begin(), group.end());
  auto isOutside = [&](Operation *op) { return !members.contains(op); };
  for (Operation *op : group) {
    for (Value operand : op->getOperands()) {
      if (isOutside(operand.getDefiningOp())) {
        inputs.insert(operand);
      }
    }
    for (Value result : op->getResults()) {
      if (op == group.back() || llvm::any_of(result.getUsers(), isOutside)) {
        outputs.push_back(result);
      }
    }
  }
}

static size_t hashFunction(func::FuncOp function) {
  DenseMap<Value, unsigned> numbers;
  auto hashValue = [&](Value value) {
    return llvm::hash_value(
        numbers.try_emplace(value, numbers.size()).first->second);
  };
  llvm::for_each(function.getArguments(), hashValue);
  llvm::hash_code hash = hash_value(function.getFunctionType());
  function.getBody().walk([&](Operation *op) {
    hash = llvm::hash_combine(hash, OperationEquivalence::computeHash(
                                        op, hashValue, hashValue,
                                        OperationEquivalence::IgnoreLocations));
  });
  return hash;
}

func::FuncOp FunctionSet::insert(func::FuncOp function) {
  size_t hash = hashFunction(function);
  for (func::FuncOp other :
       llvm::make_second_range(llvm::make_range(functions.equal_range(hash)))) {
    if (other.getArgAttrsAttr() == function.getArgAttrsAttr() &&
        OperationEquivalence::isRegionEquivalentTo(
            &other.getBody(), &function.getBody(),
            OperationEquivalence::IgnoreLocations)) {
      return other;
    }
  }
  functions.emplace(hash, function);
  return function;
}

} // namespace mlir::tt
