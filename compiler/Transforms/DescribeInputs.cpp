#include "compiler/Dialect/TTIR/Decompose/Decompose.h"
#include "compiler/Dialect/TTIR/TTIROps.h"
#include "compiler/Dialect/TTMetal/TTMetalOps.h"
#include "compiler/Planning/Access.h"
#include "compiler/Transforms/Passes.h"
#include "compiler/Transforms/Programs.h"

namespace mlir::tt {

#define GEN_PASS_DEF_DESCRIBEINPUTS
#include "compiler/Transforms/Passes.h.inc"

namespace {

/// What an argument's uses ask of its values.
struct Needs {
  bool positive = false;
  /// The longest sum that it is a weight in.
  int64_t fanIn = 0;
  /// The length of a sum that it scales, as in a mean that is spelt out.
  int64_t meanOf = 0;
  std::optional<int64_t> indexLimit;
};

/// The number of terms in each element, if a value is a sum.
int64_t countTerms(Value value) {
  while (
      isa_and_nonnull<ttir::RemapOp, ttir::TypecastOp>(value.getDefiningOp())) {
    value = value.getDefiningOp()->getOperand(0);
  }
  auto sum = value.getDefiningOp<ttir::SumOp>();
  return sum ? getTensorType(sum->getOperand(0)).getNumElements() /
                   getTensorType(value).getNumElements()
             : 0;
}

/// Follows a value through ops that keep its elements about as they are.
void collectNeeds(Value value, Needs &needs, DenseSet<Value> &seen) {
  if (!seen.insert(value).second) {
    return;
  }
  for (OpOperand &use : value.getUses()) {
    Operation *user = use.getOwner();
    unsigned position = use.getOperandNumber();
    auto remap = dyn_cast<ttir::RemapOp>(user);
    if (remap && position >= remap.getSources().size()) {
      int64_t limit =
          remap.getIndexLimits()[position - remap.getSources().size()];
      needs.indexLimit = std::min(limit, needs.indexLimit.value_or(limit));
    } else if (auto matmul = dyn_cast<ttir::MatmulOp>(user);
               matmul && position == 1) {
      ArrayRef<int64_t> shape = getTensorType(value).getShape();
      needs.fanIn =
          std::max(needs.fanIn, shape.take_back(2)[matmul.getTransposeB()]);
    } else if (isa<ttir::SqrtOp, ttir::RsqrtOp, ttir::LogOp>(user) ||
               (isa<ttir::PowOp>(user) && position == 0)) {
      needs.positive = true;
    } else if (remap || isa<ttir::TypecastOp, ttir::ToLayoutOp>(user)) {
      collectNeeds(user->getResult(0), needs, seen);
    } else if (isa<ttir::MultiplyOp>(user)) {
      needs.meanOf =
          std::max(needs.meanOf, countTerms(user->getOperand(1 - position)));
    } else if (isa<ttir::AddOp>(user)) {
      // Adding an epsilon hides neither a variance nor an index.
      Needs further;
      collectNeeds(user->getResult(0), further, seen);
      needs.positive |= further.positive;
      needs.indexLimit =
          needs.indexLimit ? needs.indexLimit : further.indexLimit;
    }
  }
}

struct DescribeInputs final : impl::DescribeInputsBase<DescribeInputs> {
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    createDecomposePass()->getDependentDialects(registry);
  }

  void runOnOperation() override {
    for (func::FuncOp program : getPrograms(getOperation())) {
      // Core ops are few, and so are the rules above.
      OwningOpRef<func::FuncOp> core = program.clone();
      if (failed(decomposeGraph(core->front()))) {
        return signalPassFailure();
      }
      for (BlockArgument argument : core->getArguments()) {
        Needs needs;
        DenseSet<Value> seen;
        collectNeeds(argument, needs, seen);
        auto describe = [&](StringRef name, double a, double b) {
          program.setArgAttr(argument.getArgNumber(), name,
                             DenseF64ArrayAttr::get(&getContext(), {a, b}));
        };
        if (needs.indexLimit) {
          describe(kUniformAttrName, 0,
                   static_cast<double>(*needs.indexLimit + 1));
        } else if (!isa<FloatType>(getTensorType(argument).getElementType())) {
          continue;
        } else if (auto terms = static_cast<double>(needs.meanOf); terms > 0) {
          describe(kUniformAttrName, 0.9 / terms, 1.1 / terms);
        } else if (needs.positive) {
          describe(kUniformAttrName, 0.5, 1.5);
        } else if (needs.fanIn > 0) {
          describe(kNormalAttrName, 0, 1 / std::sqrt(needs.fanIn));
        }
      }
    }
  }
};

} // namespace
} // namespace mlir::tt
