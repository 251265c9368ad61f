#pragma once

#include "compiler/Conversion/TTIRToTTMetal/TileReader.h"

namespace mlir::tt {

/// Brings blocks of one matmul operand to a line of cores: the lhs along a row
/// on NoC 1, or the rhs down a column on NoC 0. The line's first core reads a
/// block, waits until the others have room for it, and multicasts it.
class OperandFeed {
public:
  OperandFeed(DispatchBuilder &dispatch, KernelBuilder &kernel,
              const CircularBuffer &buffer, int64_t blockTiles, bool alongRow,
              int64_t cores);

  /// Passes on one block. `read` fills it, on the core that reads.
  void emit(function_ref<void(Int address)> read);

  /// Waits for what is still in flight when the kernel ends.
  void finish();

private:
  /// An argument that is the NoC coordinate of one core of the line.
  Int getCoordinate(const Twine &name, bool isX, int64_t position);
  void send(Int address);
  void receive();

  DispatchBuilder &dispatch;
  KernelBuilder &kernel;
  CircularBuffer buffer;
  int64_t blockTiles;
  bool alongRow;
  int64_t cores;
  Value isSender;
  /// Semaphores: the receivers that have room, and whether the block landed.
  Int readyAddress;
  Int landedAddress;
  Value ready;
  Value landed;
};

} // namespace mlir::tt
