#pragma once

#include "compiler/Conversion/TTIRToTTMetal/DispatchBuilder.h"

namespace mlir::tt {

/// The one data-movement generator: writes the code that fills a tile in L1 as
/// a TileRead says. Every kernel that reads a tensor does so through it.
class TileReader {
public:
  TileReader(DispatchBuilder &dispatch, KernelBuilder &kernel,
             const TileRead &read);

  /// Starts to fill the tile at `address`, which is whole after a read barrier.
  void emit(ArrayRef<Int> tile, Int address);

  DataType getFormat() const { return format; }

private:
  /// Pieces of tensors that the core reads element by element. Lines go in by
  /// their number, and a tag says which line a slot holds.
  struct Cache {
    Int data;
    Value tags;
    int64_t slots = 0;
  };

  Cache createCache(DataType lineFormat, int64_t lines, const Twine &name);
  /// Returns the L1 address of an element, fetching its line if need be.
  Int fetch(const Cache &from, const TileRead::Place &place, int64_t owner,
            int64_t owners);

  Int evaluate(AffineExpr expr);
  void readLookups(bool variesByRun);
  /// Branches on the guards, and calls `body` for each piece.
  void selectPiece(function_ref<void(size_t)> body, size_t first = 0);
  void readRun(size_t position, Int to);
  void fill(TypedAttr value, Int to, int64_t elements);

  DispatchBuilder &dispatch;
  KernelBuilder &kernel;
  const TileRead &read;
  DataType format;
  Cache cache;
  SmallVector<Cache, 1> lookupCaches;
  SmallVector<Int> dims;
  SmallVector<Int> symbols;
};

/// How many of `size` rows or columns are in tile number `tile`.
Int countValid(int64_t size, Int tile);

/// The position, in elements, of a row and column of a tile.
Int getOffsetInTile(Int row, Int col);

/// Waits for a tile at the front of `buffer`, and writes it to a page of the
/// result, unless `condition` is given and false.
void writeTile(DispatchBuilder &dispatch, KernelBuilder &writer,
               const CircularBuffer &buffer, Int page,
               Value condition = nullptr);

} // namespace mlir::tt
