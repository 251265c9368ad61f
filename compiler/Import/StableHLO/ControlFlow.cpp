// Loops and branches become those of `scf`, around ops that are lowered
// already.

#include "compiler/Import/StableHLO/Rules.h"

namespace mlir::tt::stablehlo {

static LogicalResult checkRegion(Op op, unsigned region, TypeRange arguments,
                                 TypeRange results) {
  Block &block = op->getRegion(region).front();
  if (llvm::equal(block.getArgumentTypes(), arguments) &&
      llvm::equal(block.back().getOperandTypes(), results)) {
    return success();
  }
  return op->emitOpError("needs region ")
         << region << " to have the type "
         << FunctionType::get(op->getContext(), arguments, results);
}

/// Moves a region's ops to where the builder points, and gives what it returns.
static Values takeOps(TTIRBuilder &b, Region &region, ValueRange arguments) {
  Block &block = region.front();
  for (auto [argument, value] : llvm::zip(block.getArguments(), arguments)) {
    argument.replaceAllUsesWith(value);
  }
  OpBuilder &builder = b.getOpBuilder();
  builder.getInsertionBlock()->getOperations().splice(
      builder.getInsertionPoint(), block.getOperations(), block.begin(),
      std::prev(block.end()));
  return block.back().getOperands();
}

/// What never changes, as the weights in a scan over layers, is not carried.
static Lowered lowerWhile(TTIRBuilder &b, Op op) {
  TypeRange types = op->getOperandTypes();
  if (failed(checkRegion(op, 0, types, RankedTensorType::get({}, b.getI1()))) ||
      failed(checkRegion(op, 1, types, types))) {
    return failure();
  }
  Block &body = op->getRegion(1).front();
  auto carried =
      llvm::filter_to_vector(llvm::seq(op->getNumOperands()), [&](unsigned i) {
        return body.back().getOperand(i) != body.getArgument(i);
      });
  auto pickCarried = [&](ValueRange all) {
    return llvm::map_to_vector<2>(carried, [&](unsigned i) { return all[i]; });
  };
  auto withRest = [&](ValueRange state) {
    Values all(op->getOperands());
    for (auto [i, value] : llvm::zip(carried, state)) {
      all[i] = value;
    }
    return all;
  };
  return withRest(b.loop(
      pickCarried(op->getOperands()),
      [&](ValueRange now) {
        return takeOps(b, op->getRegion(0), withRest(now))[0];
      },
      [&](ValueRange now) {
        return pickCarried(takeOps(b, op->getRegion(1), withRest(now)));
      }));
}

static Values branch(TTIRBuilder &b, Op op, Value condition,
                     function_ref<Values(bool holds)> build) {
  auto arm = [&](bool holds) {
    return [&, holds](OpBuilder &builder, Location loc) {
      Values results = build(holds);
      scf::YieldOp::create(builder, loc, results);
    };
  };
  Value test = b.toCondition(condition);
  return scf::IfOp::create(b.getOpBuilder(), op->getLoc(), test, arm(true),
                           arm(false))
      .getResults();
}

/// Halves the branches from `first` to before `end`. As an unsigned number, an
/// index that is out of range chooses the last.
static Values choose(TTIRBuilder &b, Op op, Formula index, unsigned first,
                     unsigned end) {
  if (end - first == 1) {
    return takeOps(b, op->getRegion(first), {});
  }
  unsigned middle = (first + end) / 2;
  return branch(b, op, index < middle, [&](bool holds) {
    return choose(b, op, index, holds ? first : middle, holds ? middle : end);
  });
}

static Lowered lowerBranches(TTIRBuilder &b, Op op) {
  bool isIf = op.getName() == "if";
  Type wanted = RankedTensorType::get({}, isIf ? b.getI1() : b.getI32());
  if (op[0].getType() != wanted || op->getNumRegions() == 0) {
    return op->emitOpError("needs a branch, and a ")
           << wanted << " to choose by";
  }
  for (unsigned region : llvm::seq(op->getNumRegions())) {
    if (failed(checkRegion(op, region, {}, op->getResultTypes()))) {
      return failure();
    }
  }
  if (isIf) {
    return branch(b, op, op[0], [&](bool holds) {
      return takeOps(b, op->getRegion(holds ? 0 : 1), {});
    });
  }
  return choose(b, op, b(op[0]).asInteger(/*isSigned=*/false), 0,
                op->getNumRegions());
}

LogicalResult refuseSeveralDevices(Op op) {
  return op->emitOpError("works across devices, and only one is supported; "
                         "export the model for a 1x1 mesh");
}

static Lowered lowerManual(TTIRBuilder &b, Op op) {
  for (Operation &other : op->getParentOfType<ModuleOp>().getOps()) {
    if (isStableHLO(&other) && Op(&other).getInteger("mesh") > 1) {
      return refuseSeveralDevices(op);
    }
  }
  if (failed(checkRegion(op, 0, op->getOperandTypes(), op->getResultTypes()))) {
    return failure();
  }
  return takeOps(b, op->getRegion(0), op->getOperands());
}

/// Among one device, a collective changes nothing.
static Lowered lowerCollective(TTIRBuilder &, Op op) {
  Shape devices =
      join(op.getList("replica_groups"), op.getList("source_target_pairs"));
  if (devices.empty() || llvm::count(devices, 0) != std::ssize(devices)) {
    return refuseSeveralDevices(op);
  }
  return Values(op->getOperands());
}

void addControlFlowRules(Rules &rules) {
  rules["case"] = rules["if"] = lowerBranches;
  rules["while"] = lowerWhile;
  rules["sdy.manual_computation"] = lowerManual;
  for (StringRef name :
       {"all_gather", "all_reduce", "all_to_all", "collective_broadcast",
        "collective_permute", "reduce_scatter"}) {
    rules[name] = lowerCollective;
  }
  rules["partition_id"] = rules["replica_id"] = [](TTIRBuilder &b, Op op) {
    return one(b.scalar(0, op.getType().getElementType()));
  };
}

} // namespace mlir::tt::stablehlo
