#include "compiler/Conversion/TTIRToTTMetal/ProductGuard.h"

namespace mlir::tt {

using namespace ttkernel;
using Role = DispatchBuilder::Role;

constexpr int64_t kLargeTiles = 4;
/// Enough to outweigh any sum. Past 2^28, the later fidelity phases would align
/// the overflowed sum to their own exponent, and shift it away to zero.
constexpr float kLarge = 0x1p8F;

int64_t ProductGuard::getL1Bytes() {
  return (kLargeTiles + 2 * MatmulPlan::kMaxBlockSide) *
         getTileBytes(DataType::BFloat16);
}

ProductGuard::ProductGuard(DispatchBuilder &dispatch, const MatmulPlan &plan,
                           const CircularBuffer &lhs, const CircularBuffer &rhs,
                           bool transposed)
    : kernel(dispatch.compute), plan(plan), transposed(transposed),
      large(dispatch.addBuffer(Role::Intermediate, DataType::BFloat16,
                               kLargeTiles)) {
  auto add = [&](const CircularBuffer &operand, int64_t lines, bool isLhs) {
    sides.push_back(
        {operand,
         dispatch.addBuffer(Role::Intermediate, DataType::BFloat16, lines),
         lines, isLhs});
  };
  add(lhs, plan.blockRows, true);
  // The host refuses to make block floats of what is not finite.
  if (!isBlockFloat(rhs.type.getFormat())) {
    add(rhs, plan.blockCols, false);
  }
}

void ProductGuard::begin(ComputeEmitter &emitter) {
  kernel.call<TileRegsAcquireOp>();
  kernel.loop("slot", kLargeTiles, [&](Int slot) {
    callLibrary(kernel, "fill_tile", {"F32"},
                {slot, llvm::bit_cast<uint32_t>(kLarge)});
  });
  emitter.pack(large, 0, kLargeTiles);
  kernel.call<CBWaitFrontOp>(large, kLargeTiles);
}

void ProductGuard::inspect(ComputeEmitter &emitter, Int kBlock, Int depth) {
  for (const Side &side : sides) {
    kernel.loop("line", side.lines, [&](Int line) {
      kernel.call<TileRegsAcquireOp>();
      kernel.when(
          kernel.compare(arith::CmpIPredicate::eq, kBlock, 0),
          [&] { callLibrary(kernel, "fill_tile", {"F32"}, {0, 0}); },
          [&] {
            kernel.call<CBWaitFrontOp>(side.flags, 1);
            emitter.prepareCopy(side.flags);
            emitter.copy(side.flags, 0, 0);
            kernel.call<CBPopFrontOp>(side.flags, 1);
          });
      emitter.prepareCopy(side.operand);
      kernel.loop("k", depth, [&](Int k) {
        emitter.copy(side.operand,
                     side.isLhs ? line * plan.blockDepth + k
                                : k * plan.blockCols + line,
                     1);
        callLibrary(kernel,
                    side.isLhs || transposed ? "flag_rows_tile"
                                             : "flag_columns_tile",
                    {}, {0, 1});
      });
      emitter.pack(side.flags, 0, 1, /*adds=*/0);
    });
  }
}

void ProductGuard::apply(ComputeEmitter &emitter, Int row, Int col) {
  emitter.setUnpackFormats(large, large);
  for (const Side &side : sides) {
    const CircularBuffer &lhs = side.isLhs ? side.flags : large;
    const CircularBuffer &rhs = side.isLhs ? large : side.flags;
    kernel.call<CBWaitFrontOp>(side.flags, side.lines);
    kernel.call<MatmulBlockInitShortOp>(lhs, rhs, transposed, plan.subblockCols,
                                        plan.subblockRows, 1);
    kernel.call<MatmulBlockOp>(
        lhs, rhs, side.isLhs ? row * plan.subblockRows : 0,
        side.isLhs ? 0 : col * plan.subblockCols, 0, transposed,
        plan.subblockCols, plan.subblockRows, 1);
  }
}

void ProductGuard::end() {
  for (const Side &side : sides) {
    kernel.call<CBPopFrontOp>(side.flags, side.lines);
  }
}

} // namespace mlir::tt
