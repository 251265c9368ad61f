#include "compiler/Dialect/TTIR/TTIROps.h"
#include "compiler/Planning/DeviceOps.h"
#include "compiler/Transforms/Passes.h"
#include "compiler/Transforms/Programs.h"

namespace mlir::tt {

#define GEN_PASS_DEF_PLACE
#include "compiler/Transforms/Passes.h.inc"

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

struct Place final : impl::PlaceBase<Place> {
  using Base::Base;

  void runOnOperation() override {
    for (func::FuncOp program : getPrograms(getOperation())) {
      auto ops = llvm::filter_to_vector(
          llvm::make_pointer_range(program.front()), [](Operation *op) {
            return isa<ttir::TTIRDialect>(op->getDialect()) &&
                   !isa<ttir::ConstantOp>(op) && !isOnCpu(op);
          });
      for (Operation *op : ops) {
        place(op);
      }
      for (Operation *op : ops) {
        if (fallback == CpuFallback::Auto && wouldBounce(op)) {
          sendToCpu(op);
        }
      }
    }
  }

  void place(Operation *op) {
    if (fallback == CpuFallback::All) {
      return sendToCpu(op);
    }
    std::optional<std::string> reason = explainUnsupported(op);
    if (!reason) {
      return;
    }
    sendToCpu(op);
    // The parts of one op of the model are reported once.
    StringAttr origin = ttir::getOrigin(op);
    if (!reported.insert({origin, op->getLoc()}).second) {
      return;
    }
    if (fallback == CpuFallback::Auto) {
      emitRemark(op->getLoc())
          << "'" << origin.strref() << "' runs on the CPU: " << *reason;
      return;
    }
    emitError(op->getLoc())
        << "'" << origin.strref() << "' cannot run on the device: " << *reason
        << "; cpu-fallback=auto would run it on the CPU";
    signalPassFailure();
  }

  DenseSet<std::pair<Attribute, Attribute>> reported;
};

} // namespace
} // namespace mlir::tt
