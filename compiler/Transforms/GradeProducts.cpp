#include "compiler/Dialect/TT/TTDialect.h"
#include "compiler/Dialect/TTIR/TTIROps.h"
#include "compiler/Passes.h"
#include "compiler/Programs.h"

namespace mlir::tt {

#define GEN_PASS_DEF_GRADEPRODUCTS
#include "compiler/Passes.h.inc"

namespace {

/// The finest kind of data that a value was computed from.
enum class Grade : uint8_t { Constant, Coarse, Fine };

Type elementOf(Value value) { return getElementTypeOrSelf(value); }

bool isWideFloat(Value value) {
  return elementOf(value).isF32() || elementOf(value).isF64();
}

DenseMap<Value, Grade> gradeValues(Block &graph) {
  DenseMap<Value, Grade> grades;
  auto grade = [&](Value value) {
    if (elementOf(value).isBF16()) {
      return Grade::Coarse;
    }
    Operation *op = value.getDefiningOp();
    auto constant = dyn_cast_if_present<ttir::ConstantOp>(op);
    if (elementOf(value).isInteger(1) ||
        (constant && constant.getValue().isSplat())) {
      return Grade::Constant;
    }
    if (!op || constant || !ttir::isTTIR(op) || !isWideFloat(value)) {
      return Grade::Fine;
    }
    auto remap = dyn_cast<ttir::RemapOp>(op);
    Grade finest = Grade::Constant;
    for (Value operand : remap ? remap.getSources() : op->getOperands()) {
      finest = std::max(finest, grades.at(operand));
    }
    return finest;
  };
  for (Value argument : graph.getArguments()) {
    grades[argument] = grade(argument);
  }
  for (Operation &op : graph) {
    for (Value result : op.getResults()) {
      Grade found = grade(result);
      grades[result] = found;
    }
  }
  return grades;
}

/// The floats of 32 bits or more whose low bits can show in an output.
DenseSet<Value> findExposed(Block &graph) {
  DenseSet<Value> exposed;
  for (Operation &op : llvm::reverse(graph)) {
    // These turn a small relative error into a large one.
    bool magnifies =
        isa<ttir::CosOp, ttir::SinOp, ttir::RemainderOp, ttir::FloorOp,
            ttir::CeilOp, ttir::BitcastConvertOp>(op) ||
        (isa<ttir::TypecastOp>(op) && !elementOf(op.getResult(0)).isBF16() &&
         !isWideFloat(op.getResult(0)));
    if (magnifies || !ttir::isTTIR(&op) ||
        llvm::any_of(op.getResults(),
                     [&](Value result) { return exposed.contains(result); })) {
      exposed.insert_range(
          llvm::make_filter_range(op.getOperands(), isWideFloat));
    }
  }
  return exposed;
}

bool readsBlockFloats(ttir::MatmulOp op) {
  Value weight = op.getB();
  int64_t depth = ttir::getShape(weight).end()[op.getTransposeB() ? -1 : -2];
  while (auto remap = weight.getDefiningOp<ttir::RemapOp>()) {
    weight = remap.getSources()[0];
  }
  auto argument = dyn_cast<BlockArgument>(weight);
  return argument && asksForBlockFloats(argument) && depth % kTileSide == 0;
}

bool isAllowedLess(ttir::MatmulOp op) {
  auto fidelity = op->getAttrOfType<StringAttr>(kMathFidelityAttrName);
  return allowsFastMath(op) || (fidelity && fidelity != "auto") ||
         readsBlockFloats(op);
}

struct GradeProducts final : impl::GradeProductsBase<GradeProducts> {
  using Base::Base;

  void runOnOperation() override {
    for (func::FuncOp program : getPrograms(getOperation())) {
      DenseMap<Value, Grade> grades = gradeValues(program.front());
      DenseSet<Value> exposed = findExposed(program.front());
      for (auto op : program.getOps<ttir::MatmulOp>()) {
        if (!elementOf(op).isF32() || op->hasAttr(ttir::kExactAttr)) {
          continue;
        }
        bool exact =
            !isAllowedLess(op) && (asDeclared || exposed.contains(op) ||
                                   grades.at(op.getA()) != Grade::Coarse ||
                                   grades.at(op.getB()) != Grade::Coarse);
        op->setAttr(ttir::kExactAttr, BoolAttr::get(&getContext(), exact));
      }
    }
  }
};

} // namespace
} // namespace mlir::tt
