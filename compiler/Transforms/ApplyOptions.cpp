#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Dialect/TT/TTDialect.h"
#include "compiler/Dialect/TTKernel/TTKernelAttrs.h"
#include "compiler/Passes.h"

namespace mlir::tt {

#define GEN_PASS_DEF_APPLYOPTIONS
#include "compiler/Passes.h.inc"

namespace {

struct ApplyOptions final : impl::ApplyOptionsBase<ApplyOptions> {
  using Base::Base;

  /// The options that are not at their defaults.
  NamedAttrList getComputeAttributes() {
    Builder builder(&getContext());
    NamedAttrList chosen;
    if (fastMath) {
      chosen.set(kFastMathAttrName, builder.getBoolAttr(true));
    }
    if (fidelity != Fidelity::Auto) {
      chosen.set(
          kMathFidelityAttrName,
          builder.getStringAttr(ttkernel::stringifyMathFidelity(
              static_cast<ttkernel::MathFidelity>(fidelity.getValue()))));
    }
    for (auto [name, choice] :
         {std::pair(kFp32DestAccAttrName, fp32DestAcc.getValue()),
          std::pair(kMathApproxAttrName, mathApprox.getValue())}) {
      if (choice != Choice::Auto) {
        chosen.set(name, builder.getBoolAttr(choice == Choice::True));
      }
    }
    return chosen;
  }

  void tagWeights(func::FuncOp program) {
    for (BlockArgument argument : program.getArguments()) {
      unsigned index = argument.getArgNumber();
      if (weightDtype == WeightDtype::Keep) {
        program.removeArgAttr(index, kWeightDtypeAttr);
      } else if (weightDtype != WeightDtype::Tagged && isParameter(argument) &&
                 !program.getArgAttr(index, kWeightDtypeAttr)) {
        program.setArgAttr(
            index, kWeightDtypeAttr,
            StringAttr::get(&getContext(), weightDtype == WeightDtype::Bfp8
                                               ? "bfp_bf8"
                                               : "bfp_bf4"));
      }
    }
    if (weightDtype != WeightDtype::Keep && hasGraphOps(program) &&
        llvm::none_of(program.getArguments(), asksForBlockFloats)) {
      emitWarning(program.getLoc())
          << "weight-dtype changes nothing in @" << program.getName()
          << ": it applies to arguments that are "
          << (weightDtype != WeightDtype::Tagged ? "parameters or " : "")
          << "tagged as block floats";
    }
  }

  void runOnOperation() override {
    NamedAttrList chosen = getComputeAttributes();
    for (func::FuncOp program : getPrograms(getOperation())) {
      tagWeights(program);
      for (auto [number, op] : llvm::enumerate(getOpsInOrder(program))) {
        if (!fuse) {
          chosen.set(kFusionGroupAttr, Builder(op).getI64IntegerAttr(number));
        }
        for (NamedAttribute option : chosen) {
          if (isGraphOp(op) && op->getNumOperands() != 0 &&
              !op->hasAttr(option.getName())) {
            op->setAttr(option.getName(), option.getValue());
          }
        }
      }
    }
  }
};

} // namespace
} // namespace mlir::tt
