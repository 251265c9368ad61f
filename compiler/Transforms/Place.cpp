#include "compiler/Dialect/TTIR/Decompose/Decompose.h"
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
    std::optional<std::string> reason = explainWhole(op);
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
