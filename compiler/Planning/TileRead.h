#pragma once

#include "compiler/Dialect/TT/DeviceLayout.h"
#include "compiler/Planning/Access.h"

namespace mlir::tt {

/// How a reader fills one tile of an access's index space, with the longest
/// transfers that its index function and the NoC's alignment allow.
///
/// The expressions are over the tile's coordinates (the leading dimensions,
/// then the tile's row and column), then a row of the tile, then a run of that
/// row. Their symbols are the lookups.
struct TileRead {
  enum class Kind { Tile, TransposedTile, Runs };

  /// What the consumer can do to a tile after it is read.
  struct Abilities {
    bool broadcast = false;
    bool transpose = false;
  };

  /// An element of a tensor in device memory.
  struct Place {
    Value tensor;
    AffineExpr page;
    /// In elements.
    AffineExpr offset;
  };

  struct Piece {
    /// Without a tensor, the piece is `fill`.
    Place place;
    TypedAttr fill;
    SmallVector<Constraint> guard;
    /// Whether the NoC can deliver a run; if not, the core copies it.
    bool aligned = false;
  };

  struct Lookup {
    Place place;
    int64_t limit;
  };

  /// The access must have at least two dimensions.
  static TileRead plan(const Access &access, const Target &target,
                       Abilities abilities);

  /// Rough cycles per tile, for choosing between plans.
  int64_t getCost() const;

  /// Whether the core itself reads elements, through a cache in L1.
  bool needsCache() const;

  Kind kind = Kind::Tile;
  DataType format = DataType::Float32;
  /// Only the first row or column is read, for the consumer to repeat.
  bool broadcastRow = false;
  bool broadcastColumn = false;
  /// Elements from one run to the next, and in a run.
  int64_t runStep = kTileSide;
  int64_t runLength = kTileSide;
  /// The rows and columns to fill, over all tiles.
  int64_t rows = 1;
  int64_t cols = 1;
  IndexDomain domain;
  SmallVector<Piece, 1> pieces;
  SmallVector<Lookup, 0> lookups;
};

/// Rough cycles to read or write one whole tile.
int64_t getTransferCost(DataType format);

/// `shape`, of two dimensions or more, with the last two counted in tiles.
SmallVector<int64_t> getTileGrid(ArrayRef<int64_t> shape);

/// The layout that a value has or will have on the device.
DeviceLayout getLayout(Value value);

/// Whether an access gives the very pages of its source, in order.
bool isView(const Access &access, const Target &target);

} // namespace mlir::tt
