#include "compiler/Conversion/TileToTTMetal/Emitter.h"
#include "compiler/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tt {

#define GEN_PASS_DEF_CONVERTTILETOTTMETAL
#include "compiler/Passes.h.inc"

namespace {

using namespace tile;

LogicalResult checkReady(ProgramOp program) {
  if (!program.getOutput()) {
    return program.emitOpError("has no buffer; run --ttir-allocate first");
  }
  if (!program.getParallel().getCores() || !hasSlots(program) ||
      !hasBuffers(program) || !isSynchronized(program)) {
    return program.emitOpError(
        "needs --tile-block, --tile-assign-dst, --tile-assign-buffers and "
        "--tile-synchronize first, and must store something");
  }
  // The init for a transpose is a full one, which cannot come in a kernel's
  // midst.
  int transposes = 0;
  int others = 0;
  program.walk([&](Operation *op) {
    auto unpack = dyn_cast<UnpackOp>(op);
    (unpack && unpack.getTransposed() ? transposes : others) +=
        llvm::count_if(op->getResults(), isDst);
  });
  if (transposes != 0 && (others != 0 || !program.getNarrowDst())) {
    return program.emitOpError(
        "can transpose only with `narrow_dst`, and no other math");
  }
  return success();
}

LogicalResult convert(ProgramOp program, const Target &target) {
  if (failed(checkReady(program))) {
    return failure();
  }
  DispatchBuilder dispatch(program, target);
  SmallVector<Thread> used;
  for (Thread thread : {Thread::Reader, Thread::Compute, Thread::Writer}) {
    if (Emitter::takesPart(thread, program)) {
      Emitter(dispatch, thread).run();
      used.push_back(thread);
    }
  }
  program->replaceAllUsesWith(dispatch.finish(used));
  program.erase();
  return success();
}

struct ConvertTileToTTMetal final
    : impl::ConvertTileToTTMetalBase<ConvertTileToTTMetal> {
  void runOnOperation() override {
    if (failed(forEachTileProgram(getOperation(), convert))) {
      signalPassFailure();
    }
  }
};

} // namespace
} // namespace mlir::tt
