#include "compiler/Dialect/Core/Access.h"
#include "compiler/Dialect/Core/CoreOps.h"
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Dialect/TTMetal/TTMetalOps.h"
#include "compiler/Passes.h"

namespace mlir::tt {

#define GEN_PASS_DEF_DESCRIBEINPUTS
#include "compiler/Passes.h.inc"

namespace {

/// What an argument's uses ask of its values.
struct Needs {
  bool positive = false;
  /// The longest sum that it is a weight in.
  int64_t fanIn = 0;
  /// The length of a sum that it scales, as in a mean that is spelt out.
  int64_t meanOf = 0;
  std::optional<int64_t> indexLimit = {};

  void merge(const Needs &other) {
    positive |= other.positive;
    fanIn = std::max(fanIn, other.fanIn);
    meanOf = std::max(meanOf, other.meanOf);
    if (other.indexLimit) {
      indexLimit = std::min(*other.indexLimit, indexLimit.value_or(INT64_MAX));
    }
  }
};

using NeedsMap = DenseMap<Value, Needs>;

/// The number of terms in each element, if a value is a sum.
int64_t countTerms(Value value) {
  while (isRemapOrCast(value.getDefiningOp())) {
    value = value.getDefiningOp()->getOperand(0);
  }
  auto sum = value.getDefiningOp<core::ReduceOp>();
  return reduces(sum, Fn::Add) ? sum.countTerms() : 0;
}

/// What one use asks of its value, given what is asked of the user's result.
Needs getNeeds(OpOperand &use, const Needs &result) {
  Operation *user = use.getOwner();
  unsigned position = use.getOperandNumber();
  auto remap = dyn_cast<core::RemapOp>(user);
  if (remap && position >= remap.getSources().size()) {
    return {.indexLimit =
                remap.getIndexLimits()[position - remap.getSources().size()]};
  }
  if (auto matmul = dyn_cast<core::ContractOp>(user); matmul && position == 1) {
    return {.fanIn = matmul.getDepth()};
  }
  if (applies(user, Fn::Sqrt, Fn::Rsqrt, Fn::Log) ||
      (applies(user, Fn::Pow) && position == 0)) {
    return {.positive = true};
  }
  if (applies(user, Fn::Multiply)) {
    return {.meanOf = countTerms(user->getOperand(1 - position))};
  }
  // Adding an epsilon hides neither a variance nor an index.
  if (applies(user, Fn::Add)) {
    return {.positive = result.positive, .indexLimit = result.indexLimit};
  }
  return remap || (applies(user, Fn::Typecast) || isa<core::ToLayoutOp>(user))
             ? result
             : Needs();
}

/// Carries needs from each op back to its operands. `hoisted` is null within a
/// hoisted function, which calls no other.
void propagate(func::FuncOp function, NeedsMap &needs, SymbolTable *hoisted) {
  SmallVector<Operation *> ops = getOpsInOrder(function);
  for (Operation &op : llvm::make_pointee_range(llvm::reverse(ops))) {
    auto call = dyn_cast<func::CallOp>(op);
    auto callee = call && hoisted
                      ? hoisted->lookup<func::FuncOp>(call.getCallee())
                      : nullptr;
    if (callee && !callee.isExternal()) {
      NeedsMap inner;
      for (auto [inside, outside] :
           llvm::zip(callee.front().back().getOperands(), op.getResults())) {
        inner[inside].merge(needs.lookup(outside));
      }
      propagate(callee, inner, nullptr);
      for (auto [outside, inside] :
           llvm::zip(op.getOperands(), callee.getArguments())) {
        needs[outside].merge(inner.lookup(inside));
      }
    } else if (isCore(&op) && op.getNumResults() == 1) {
      Needs result = needs.lookup(op.getResult(0));
      for (OpOperand &use : op.getOpOperands()) {
        needs[use.get()].merge(getNeeds(use, result));
      }
    }
  }
}

void describe(Value argument, const Needs &needs, NamedAttrList &attributes) {
  auto set = [&](StringRef name, double a, double b) {
    attributes.set(name, DenseF64ArrayAttr::get(argument.getContext(), {a, b}));
  };
  if (needs.indexLimit) {
    set(kUniformAttrName, 0, static_cast<double>(*needs.indexLimit + 1));
  } else if (!getElementTypeOrSelf(argument).isFloat()) {
    return;
  } else if (auto terms = static_cast<double>(needs.meanOf); terms > 0) {
    set(kUniformAttrName, 0.9 / terms, 1.1 / terms);
  } else if (needs.positive) {
    set(kUniformAttrName, 0.5, 1.5);
  } else if (needs.fanIn > 0) {
    set(kNormalAttrName, 0, 1 / std::sqrt(needs.fanIn));
  }
}

struct DescribeInputs final : impl::DescribeInputsBase<DescribeInputs> {
  void runOnOperation() override {
    SymbolTable hoisted(getCpuCode(getOperation()));
    for (func::FuncOp program : getPrograms(getOperation())) {
      NeedsMap needs;
      propagate(program, needs, &hoisted);
      // Setting one argument's attributes would copy those of all.
      SmallVector<DictionaryAttr> all;
      for (BlockArgument argument : program.getArguments()) {
        NamedAttrList own(program.getArgAttrDict(argument.getArgNumber()));
        describe(argument, needs.lookup(argument), own);
        all.push_back(own.getDictionary(&getContext()));
      }
      program.setAllArgAttrs(all);
    }
  }
};

} // namespace
} // namespace mlir::tt
