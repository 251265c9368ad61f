#pragma once

#include "compiler/Analysis/SfpuChain.h"
#include "compiler/Conversion/TileToTTMetal/Exchange.h"
#include "compiler/Conversion/TileToTTMetal/Multicast.h"
#include "compiler/Conversion/TileToTTMetal/TileReader.h"
#include "compiler/Conversion/TileToTTMetal/UnitSetup.h"

#include <map>

namespace mlir::tt {

/// Writes one thread's kernel: a tile program, without the other threads' ops.
/// It decides nothing that the IR could have said.
class Emitter {
public:
  Emitter(DispatchBuilder &dispatch, tile::Thread thread);

  /// Whether the thread has anything to do in `op`.
  static bool takesPart(tile::Thread thread, Operation *op);

  void run();

private:
  // Emitter.cpp
  void emit(Block &block);
  void emit(tile::ParallelOp op);
  void emit(tile::ForOp op);
  void emit(tile::CollectOp op);
  void emit(tile::SyncOp op);
  void emitLoops(tile::Loop loop, StringRef name, size_t first = 0);
  /// The value of an expression of the variables in an op's index.
  Int evaluate(tile::Indexed op, AffineExpr expr);
  Int evaluate(tile::Indexed op, unsigned result) {
    return evaluate(op, op.getMap().getResult(result));
  }

  // TransferOps.cpp
  void emit(tile::LoadOp op);
  void emit(tile::StoreOp op);
  void emit(tile::ScatterOp op);
  void emit(tile::GatherOp op);
  void emit(tile::MulticastOp op);
  void emit(tile::IfChangedOp op);
  void meetPeers(tile::SyncOp op);
  Value testInside(tile::Indexed op, ArrayRef<int64_t> grid);
  SmallVector<Int> locate(tile::LoadOp op);
  void zeroPadding(tile::LoadOp op, ArrayRef<Int> tile, Int address);
  void writeRows(ArrayRef<Int> tile, Int from);

  // MathOps.cpp
  void emit(tile::UnpackOp op);
  void emit(tile::PackOp op);
  void emit(tile::FillOp op);
  void emit(tile::CopyOp op);
  void emit(tile::ApplyOp op);
  void emit(tile::BroadcastOp op);
  void emit(tile::ReduceOp op);
  void emit(tile::MaskOp op);
  void emit(tile::BandOp op);
  void emit(tile::ExpBelowOp op);
  void emit(tile::ProductOp op);
  void emit(tile::ExactProductOp op);
  void emit(tile::FlagOp op);
  void emit(tile::FinishOp op);
  void emit(tile::EncodeOp op);
  void emit(const SfpuChain &chain);
  /// The chains of a block that are worth a call of their own, by each step.
  DenseMap<Operation *, SfpuChain> findChains(Block &block);
  /// Calls `body` for each tile of the first of `values`, with the slots of
  /// them all. One that is a single tile serves each time.
  void forEachSlot(ValueRange values,
                   function_ref<void(SmallVector<Int>, Int tile)> body);
  /// Calls `tw::function<parameters, rows>` on them, with `more` arguments
  /// after.
  void callOnSlots(const Twine &function, ArrayRef<StringRef> parameters,
                   uint64_t rows, ValueRange values,
                   function_ref<SmallVector<Int>(Int tile)> more = nullptr);
  /// How many of `size` rows or columns are in tile `offset` of the `span` that
  /// start at the map's `result`. Padding and a team's last steps may lie
  /// wholly past the end, and have none.
  Int countInside(tile::Indexed op, unsigned result, int64_t size,
                  int64_t span = 1, Int offset = 0);

  DispatchBuilder &dispatch;
  tile::Thread thread;
  KernelBuilder &kernel;
  DenseMap<Value, Int> variables;
  /// Where the collect of loads that is being emitted begins.
  Int blockAddress;
  llvm::MapVector<tile::ReadKey, std::unique_ptr<TileReader>> readers;
  std::map<tile::Line, Multicast> multicasts;
  std::map<tile::Line, Exchange> exchanges;
  std::optional<UnitSetup> setup;
  /// Each chain has code of its own, and the processor has room for so much.
  int64_t chainStepsLeft = 64;
};

} // namespace mlir::tt
