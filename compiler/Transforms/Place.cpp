#include "compiler/Dialect/TT/DeviceLayout.h"
#include "compiler/Dialect/TTIR/TTIROps.h"
#include "compiler/Passes.h"
#include "compiler/Planning/DeviceOps.h"
#include "compiler/Programs.h"
#include "compiler/Transforms/Decompose/Decompose.h"

namespace mlir::tt {

#define GEN_PASS_DEF_PLACE
#include "compiler/Passes.h.inc"

namespace {

bool isOnCpu(Operation *op) {
  return op && (op->hasAttr(ttir::kShouldHoistAttr) || isa<func::CallOp>(op));
}

void sendToCpu(Operation *op) {
  op->setAttr(ttir::kShouldHoistAttr, UnitAttr::get(op->getContext()));
}

/// Whether a cheap op only feeds the CPU, from tensors that are on the host.
bool wouldBounce(Operation *op) {
  auto isOnHost = [](Value value) {
    Operation *producer = value.getDefiningOp();
    return !producer || isOnCpu(producer) || isa<ttir::ConstantOp>(producer);
  };
  return isa<ttir::RemapOp, ttir::TypecastOp>(op) &&
         llvm::all_of(op->getOperands(), isOnHost) &&
         llvm::all_of(op->getUsers(), isOnCpu);
}

/// As explainUnsupported, but also for an op that is not decomposed yet.
std::optional<std::string> explainWhole(Operation *op) {
  std::optional<std::string> reason = explainUnsupported(op);
  if (!reason) {
    return reason;
  }
  OpBuilder builder(op->getContext());
  OwningOpRef<func::FuncOp> trial = func::FuncOp::create(
      op->getLoc(), "trial",
      builder.getFunctionType(op->getOperandTypes(), op->getResultTypes()));
  Block *graph = trial->addEntryBlock();
  builder.setInsertionPointToStart(graph);
  Operation *copy = builder.clone(*op);
  copy->setOperands(graph->getArguments());
  func::ReturnOp::create(builder, op->getLoc(), copy->getResults());
  if (failed(decomposeGraph(*graph))) {
    return reason;
  }
  for (Operation &part : graph->without_terminator()) {
    if ((reason = explainUnsupported(&part))) {
      return reason;
    }
  }
  return std::nullopt;
}

/// An op that outgrows the device is more likely a mistake than work for the
/// CPU.
LogicalResult checkFitsDram(Operation *op, const Target &target) {
  SetVector<Value> tensors(op->operand_begin(), op->operand_end());
  tensors.insert_range(op->getResults());
  auto getBytes = [](Value tensor) {
    return ttir::countElements(ttir::getShape(tensor)) *
           getElementBytes(*getStoredType(getElementTypeOrSelf(tensor)));
  };
  int64_t needed = llvm::sum_of(llvm::map_range(tensors, getBytes));
  int64_t room = target.getDramBankBytes() * target.chip.getDramBanks();
  if (needed <= room) {
    return success();
  }
  InFlightDiagnostic diag =
      emitError(op->getLoc())
      << "the tensors of '" << ttir::getOrigin(op).strref() << "' need "
      << needed << " bytes of DRAM, which has " << room
      << "; hoist-ops or cpu-fallback=all would run it on the CPU";
  for (int shown = 0; shown < 3 && !tensors.empty(); ++shown) {
    Value tensor = *llvm::max_element(
        tensors, [&](Value a, Value b) { return getBytes(a) < getBytes(b); });
    tensors.remove(tensor);
    diag.attachNote(tensor.getLoc()) << "this " << tensor.getType() << " takes "
                                     << getBytes(tensor) << " bytes";
  }
  return diag;
}

struct Place final : impl::PlaceBase<Place> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> target = Target::get(getOperation());
    if (failed(target)) {
      return signalPassFailure();
    }
    reported.clear();
    for (func::FuncOp program : getPrograms(getOperation())) {
      auto ops = llvm::filter_to_vector(
          llvm::make_pointer_range(program.front()), [](Operation *op) {
            return ttir::isTTIR(op) && !isa<ttir::ConstantOp>(op) &&
                   !isOnCpu(op);
          });
      for (Operation *op : ops) {
        if (failed(place(op, *target))) {
          return signalPassFailure();
        }
      }
      for (Operation *op : ops) {
        if (fallback == CpuFallback::Auto && wouldBounce(op)) {
          sendToCpu(op);
        }
      }
    }
  }

  /// Goes on after an op that only needs the CPU, so as to report them all.
  LogicalResult place(Operation *op, const Target &target) {
    if (fallback == CpuFallback::All) {
      sendToCpu(op);
      return success();
    }
    std::optional<std::string> reason = explainWhole(op);
    if (!reason) {
      return success();
    }
    sendToCpu(op);
    if (failed(checkFitsDram(op, target))) {
      return failure();
    }
    report(op, *reason);
    return success();
  }

  /// The parts of one op of the model are reported once.
  void report(Operation *op, StringRef reason) {
    StringAttr origin = ttir::getOrigin(op);
    if (!reported.insert({origin, op->getLoc()}).second) {
      return;
    }
    if (fallback == CpuFallback::Auto) {
      emitRemark(op->getLoc())
          << "'" << origin.strref() << "' runs on the CPU: " << reason;
      return;
    }
    emitError(op->getLoc())
        << "'" << origin.strref() << "' cannot run on the device: " << reason
        << "; cpu-fallback=auto would run it on the CPU";
    signalPassFailure();
  }

  DenseSet<std::pair<Attribute, Attribute>> reported;
};

} // namespace
} // namespace mlir::tt
