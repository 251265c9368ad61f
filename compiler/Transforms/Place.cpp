#include "compiler/Dialect/TT/DeviceLayout.h"
#include "compiler/Dialect/TTIR/TTIROps.h"
#include "compiler/Passes.h"
#include "compiler/Planning/DeviceOps.h"
#include "compiler/Programs.h"
#include "compiler/Transforms/Decompose/Decompose.h"
#include "compiler/Transforms/Narrowness.h"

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

using Reasons = llvm::MapVector<Operation *, std::string>;

/// The core ops that the device cannot run, and why.
Reasons explainCore(Block &graph) {
  Reasons reasons;
  Narrowness facts;
  for (Operation &op : graph) {
    if (!ttir::isTTIR(&op) || isOnCpu(&op) || isa<ttir::ToLayoutOp>(op)) {
      continue;
    }
    if (std::optional<std::string> reason = explainUnsupported(&op)) {
      reasons[&op] = *reason;
      continue;
    }
    facts.add(&op);
    if (hasWideTypes(&op) && !isa<ttir::ConstantOp>(op) &&
        !facts.canSplit(&op)) {
      reasons[&op] = "it needs all of 64 bits, and the device has 32";
    }
  }
  return reasons;
}

/// The same for ops that may not be decomposed yet, by their parts in a copy.
FailureOr<Reasons> explain(func::FuncOp program) {
  auto ops = llvm::filter_to_vector(llvm::make_pointer_range(program.front()),
                                    ttir::isTTIR);
  if (llvm::all_of(
          ops, [](Operation *op) { return op->hasAttr(ttir::kOriginAttr); })) {
    return explainCore(program.front());
  }
  OwningOpRef<func::FuncOp> trial = program.clone();
  for (auto [op, copy] : llvm::zip(program.front(), trial->front())) {
    copy.setLoc(OpaqueLoc::get(&op, op.getLoc()));
  }
  if (failed(decomposeGraph(trial->front()))) {
    return failure();
  }
  Reasons reasons;
  for (auto &[part, reason] : explainCore(trial->front())) {
    reasons.insert(
        {OpaqueLoc::getUnderlyingLocation<Operation *>(part->getLoc()),
         reason});
  }
  return reasons;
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
      if (fallback == CpuFallback::All) {
        llvm::for_each(ops, sendToCpu);
      } else if (failed(place(program, *target))) {
        return signalPassFailure();
      }
      for (Operation *op : ops) {
        if (fallback == CpuFallback::Auto && wouldBounce(op)) {
          sendToCpu(op);
        }
      }
    }
  }

  /// Nothing is known of the range of what the CPU computes, so an op that goes
  /// there may take others along.
  LogicalResult place(func::FuncOp program, const Target &target) {
    for (;;) {
      FailureOr<Reasons> reasons = explain(program);
      if (failed(reasons) || reasons->empty()) {
        return reasons;
      }
      for (auto &[op, reason] : *reasons) {
        sendToCpu(op);
        if (failed(checkFitsDram(op, target))) {
          return failure();
        }
        report(op, reason);
      }
    }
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
