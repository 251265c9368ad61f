#include "compiler/Dialect/Core/CoreOps.h"
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Dialect/TT/TTDialect.h"
#include "compiler/Passes.h"

namespace mlir::tt {

#define GEN_PASS_DEF_GRADEPRODUCTS
#include "compiler/Passes.h.inc"

namespace {

/// The finest kind of data that a value was computed from.
enum class Grade : uint8_t { Constant, Coarse, Fine };

bool isWideFloat(Value value) {
  return getElementType(value).isF32() || getElementType(value).isF64();
}

DenseMap<Value, Grade> gradeValues(func::FuncOp program) {
  DenseMap<Value, Grade> grades;
  auto grade = [&](Value value) {
    if (getElementType(value).isBF16()) {
      return Grade::Coarse;
    }
    Operation *op = value.getDefiningOp();
    auto constant = dyn_cast_if_present<core::ConstantOp>(op);
    if (getElementType(value).isInteger(1) ||
        (constant && constant.getValue().isSplat())) {
      return Grade::Constant;
    }
    if (!op || constant || !isCore(op) || !isWideFloat(value)) {
      return Grade::Fine;
    }
    auto remap = dyn_cast<core::RemapOp>(op);
    Grade finest = Grade::Constant;
    for (Value operand : remap ? remap.getSources() : op->getOperands()) {
      finest = std::max(finest, grades.at(operand));
    }
    return finest;
  };
  for (Block *graph : getGraphs(program)) {
    for (Value argument : graph->getArguments()) {
      grades[argument] = grade(argument);
    }
  }
  for (Operation *op : getOpsInOrder(program)) {
    for (Value result : op->getResults()) {
      Grade found = grade(result);
      grades[result] = found;
    }
  }
  return grades;
}

/// The floats of 32 bits or more whose low bits can show in an output.
DenseSet<Value> findExposed(func::FuncOp program) {
  DenseSet<Value> exposed;
  SmallVector<Operation *> ops = getOpsInOrder(program);
  for (Operation *op : llvm::reverse(ops)) {
    auto known = dyn_cast<core::ElementwiseOp>(op);
    bool magnifies =
        (known &&
         getPrimitive(known.getFn()).has(core::Primitive::Magnifies)) ||
        (applies(op, Fn::Typecast) && !getElementType(known).isBF16() &&
         !isWideFloat(known));
    if (magnifies || !isCore(op) ||
        llvm::any_of(op->getResults(),
                     [&](Value result) { return exposed.contains(result); })) {
      exposed.insert_range(
          llvm::make_filter_range(op->getOperands(), isWideFloat));
    }
  }
  return exposed;
}

bool isAllowedLess(core::ContractOp op) {
  auto fidelity = op->getAttrOfType<StringAttr>(kMathFidelityAttrName);
  return allowsFastMath(op) || (fidelity && fidelity != "auto") ||
         op.readsBlockFloats();
}

struct GradeProducts final : impl::GradeProductsBase<GradeProducts> {
  using Base::Base;

  void runOnOperation() override {
    for (func::FuncOp program : getPrograms(getOperation())) {
      DenseMap<Value, Grade> grades = gradeValues(program);
      DenseSet<Value> exposed = findExposed(program);
      for (Operation *each : getOpsInOrder(program)) {
        auto op = dyn_cast<core::ContractOp>(each);
        if (!op || !getHolder(getElementType(op)).isF32() ||
            op->hasAttr(kExactAttr)) {
          continue;
        }
        bool exact =
            !isAllowedLess(op) && (asDeclared || exposed.contains(op) ||
                                   grades.at(op.getLhs()) != Grade::Coarse ||
                                   grades.at(op.getRhs()) != Grade::Coarse);
        op->setAttr(kExactAttr, BoolAttr::get(&getContext(), exact));
      }
    }
  }
};

} // namespace
} // namespace mlir::tt
