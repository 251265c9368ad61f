#pragma once

#include "compiler/Conversion/TTIRToTTMetal/KernelBuilder.h"
#include "compiler/Planning/TileProgram.h"

namespace mlir::tt {

/// How a dispatch computes, once `auto` and per-op attributes are resolved.
struct ComputeSettings {
  ttkernel::MathFidelity fidelity;
  bool wideDst;
  bool approximate;
  /// Whether NaN, infinities and -0 must survive, which takes a 32-bit DST.
  bool careful;
};

/// Collects the circular buffers and three kernels that replace one region.
class DispatchBuilder {
public:
  enum class Role { Input, Output, Intermediate };

  DispatchBuilder(RegionOp region, const Target &target,
                  ComputeSettings settings, int64_t l1End);

  /// A buffer of tiles. With `exact`, f32 reaches DST with all its bits, and
  /// cannot feed the matrix unit.
  CircularBuffer addBuffer(Role role, DataType format, int64_t tiles,
                           bool exact = true);
  /// The buffer that the compute kernel packs the result into.
  CircularBuffer addOutputBuffer(int64_t tiles);
  int64_t getFreeL1() const { return l1End - l1Next; }
  int64_t addSemaphore();

  /// Uses the top-left `rows` x `cols` cores.
  void setCores(int64_t rows, int64_t cols);
  /// Uses as many cores as `count` pieces of work can keep busy.
  void spreadOverCores(int64_t count);
  Attribute perCore(function_ref<int64_t(int64_t row, int64_t col)> fn) const;
  /// Loops over this core's share of what was spread.
  void forEachShare(KernelBuilder &kernel, StringRef name,
                    function_ref<void(Int)> body) const;

  /// The NoC address of a byte in one page of a block argument of the region,
  /// or of its result.
  Value getPageAddress(KernelBuilder &kernel, Value tensor, Int page,
                       Int offset) const;

  FailureOr<ttmetal::DispatchOp> finish(OpBuilder &builder);

  RegionOp region;
  const Target &target;
  const ComputeSettings settings;
  KernelBuilder reader;
  KernelBuilder compute;
  KernelBuilder writer;
  bool usesCompute = true;

private:
  int64_t l1Next;
  int64_t l1End;
  int64_t rows = 1;
  int64_t cols = 1;
  int64_t workCount = 1;
  SmallVector<int32_t> semaphores;
  SmallVector<ttkernel::CBType> buffers;
  SmallVector<ttkernel::UnpackToDestMode> unpackModes;
};

/// Each fills in the kernels for one kind of program.
void generateMove(DispatchBuilder &dispatch, const TileProgram &program);
void generateRows(DispatchBuilder &dispatch, const TileProgram &program);
LogicalResult generateMatmul(DispatchBuilder &dispatch,
                             const TileProgram &program);

} // namespace mlir::tt
