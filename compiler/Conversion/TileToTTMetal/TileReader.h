#pragma once

#include "compiler/Analysis/TileRead.h"
#include "compiler/Conversion/TileToTTMetal/DispatchBuilder.h"

namespace mlir::tt {

/// Writes the code that fills a tile in L1 as a TileRead says, or that `writes`
/// one back to the same places.
class TileReader {
public:
  /// Must be made at the start of the kernel, where it clears its caches.
  TileReader(DispatchBuilder &dispatch, KernelBuilder &kernel, TileRead plan,
             bool writes = false);

  /// Starts to fill the tile at `address`, which is whole after a read barrier.
  void emit(ArrayRef<Int> tile, Int address);

  /// Whether any of a tile comes from a piece other than the last.
  Value testChanged(ArrayRef<Int> tile);

private:
  /// Pieces of tensors that the core reads element by element. Lines go in by
  /// their number, and a tag says which line a slot holds.
  struct Cache {
    Int data;
    Value tags;
    int64_t slots = 0;
  };

  Cache createCache(DataType lineFormat, int64_t slots, const Twine &name);
  /// Returns the L1 address of an element, fetching its line if need be.
  Int fetch(const Cache &from, const TileRead::Place &place, int64_t owner,
            int64_t owners);

  Int evaluate(AffineExpr expr);
  void readLookups(bool variesByRun);
  /// Null if the piece has no guard.
  Value testGuard(const TileRead::Piece &piece);
  /// Branches on the guards, and calls `body` for each piece.
  void selectPiece(function_ref<void(size_t)> body, size_t first = 0);
  /// The runs of `span` rows from `row`.
  void readRows(Int row, Int span, Int runs, Int address);
  void readRun(size_t position, Int to, Int span);
  void transfer(Value remote, Int local, Int bytes);
  void fill(TypedAttr value, Int to, Int elements);
  void store(TypedAttr value, Int to, Int elements);

  DispatchBuilder &dispatch;
  KernelBuilder &kernel;
  TileRead read;
  bool writes;
  DataType format;
  /// The NoC address of some of the plan's pattern fill.
  Value pattern;
  Cache cache;
  SmallVector<Cache, 1> lookupCaches;
  SmallVector<Int> dims;
  SmallVector<Int> symbols;
};

/// How many of `size` rows or columns are in tile number `tile`.
Int countValid(int64_t size, Int tile);

/// The NoC address of a pattern of zeros.
Value getZeros(KernelBuilder &kernel);
/// Starts to fill `bytes` with a pattern.
void readRepeated(KernelBuilder &kernel, Value pattern, Int to, Int bytes);

/// Calls `body` with the offset and the size, in bytes, of each transfer that
/// it takes to move the first `rows` and `cols` of a tile.
void forEachPart(KernelBuilder &kernel, DataType format, int64_t rows,
                 int64_t cols, function_ref<void(Int, int64_t)> body);

/// The position, in elements, of a row and column of a tile.
Int getOffsetInTile(Int row, Int col);

} // namespace mlir::tt
