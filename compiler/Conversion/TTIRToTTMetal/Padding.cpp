#include "compiler/Conversion/TTIRToTTMetal/Padding.h"

#include "compiler/Conversion/TTIRToTTMetal/ComputeEmitter.h"
#include "compiler/Conversion/TTIRToTTMetal/TileReader.h"

namespace mlir::tt {

uint32_t getIdentity(const TileProgram::Node &reduction) {
  StringRef function = findDeviceOp(reduction.op)->function;
  auto choose = [&](auto lowest, auto highest) {
    using T = decltype(lowest);
    return llvm::bit_cast<uint32_t>(function == "max"   ? lowest
                                    : function == "min" ? highest
                                    : function == "mul" ? T(1)
                                                        : T(0));
  };
  switch (reduction.type) {
  case LaneType::I32:
    return choose(INT32_MIN, INT32_MAX);
  case LaneType::U32:
    return choose(0U, UINT32_MAX);
  case LaneType::Bool:
    return choose(0, 1);
  default:
    return choose(-INFINITY, INFINITY);
  }
}

void maskReduction(KernelBuilder &compute, const TileProgram &program,
                   const TileProgram::Node &reduction, unsigned slot,
                   Int step) {
  std::array<Int, 2> valid = {kTileSide, kTileSide};
  bool hasPadding = false;
  for (auto [position, dim] : llvm::enumerate(program.reducedDims)) {
    int64_t axis = dim + 2 - std::ssize(program.shape);
    if (axis >= 0 && program.shape[dim] % kTileSide != 0) {
      Int tile = compute.delinearize(step, program.getStepGrid())[position];
      valid[axis] = countValid(program.shape[dim], tile)
                        .named(axis == 0 ? "valid_rows" : "valid_cols");
      hasPadding = true;
    }
  }
  if (hasPadding) {
    callLibrary(compute, "mask_tile", {getName(getAccumulatorType(reduction))},
                {slot, valid[0], valid[1], getIdentity(reduction)});
  }
}

void zeroPadding(KernelBuilder &kernel, Int address, DataType format,
                 bool columns, int64_t first) {
  Value elements = kernel.pointer(address, getElementBytes(format) * 8, "tile");
  kernel.loop("row", columns ? 0 : first, kTileSide, [&](Int row) {
    kernel.loop("col", columns ? first : 0, kTileSide, [&](Int col) {
      kernel.call<ttkernel::StoreToL1Op>(0, elements,
                                         getOffsetInTile(row, col));
    });
  });
}

} // namespace mlir::tt
