#pragma once

#include "compiler/Dialect/Tile/TileOps.h"

namespace mlir::tt {

/// Whether a tile has so few rows in use that they are moved alone, in a
/// transfer for each of its first two faces.
inline bool movesByRows(DataType format, int64_t rows) {
  return rows <= kFaceSide / 2 && !isBlockFloat(format);
}

/// How a reader fills one tile of an access's index space, with the longest
/// transfers that its index function and the NoC's alignment allow.
///
/// The expressions are over the tile's coordinates (the leading dimensions,
/// then the tile's row and column), then a row of the tile, then a run of that
/// row. Their symbols are the lookups.
struct TileRead {
  /// How much of the tile is needed, where its consumer repeats that.
  struct Extent {
    bool firstRow = false;
    bool firstColumn = false;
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
                       Extent extent, int64_t longestRun = kTileSide);
  static TileRead plan(const Access &access, const Target &target) {
    return plan(access, target, {});
  }

  bool takesFirstRows() const {
    return isWholeTile && movesByRows(format, rows);
  }

  /// Whether the core itself reads elements, through a cache in L1.
  bool needsCache() const;
  /// A fill other than zero of which the core keeps some, for the NoC to copy.
  TypedAttr getPatternFill() const;
  /// The formats and line counts of the caches that it needs: one for each
  /// lookup, any for the elements, and one of no lines for a pattern fill. Each
  /// takes a page more, for tags.
  SmallVector<std::pair<DataType, int64_t>> getCaches() const;
  int64_t getCacheBytes() const;

  /// Whether one transfer fills the tile. Otherwise it takes runs of a row.
  bool isWholeTile = true;
  DataType format = DataType::Float32;
  Extent extent;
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

TileRead planRead(tile::LoadOp load, const Target &target);

/// The same transfers, the other way. An update must leave alone what lies
/// beside its last rows.
TileRead planWrite(const Access &access, bool isUpdate, const Target &target);
inline TileRead planWrite(tile::ScatterOp scatter, const Target &target) {
  return planWrite(scatter.getAccess(), !!scatter.getUpdated(), target);
}

/// The least of each tile that tells all of it.
TileRead::Extent findExtent(const Access &access);

bool readsWholeTiles(const Access &access, const Target &target);

/// The access with its last two axes swapped, if only then it reads whole
/// tiles.
std::optional<Access> findTransposed(const Access &access,
                                     const Target &target);

/// A line of a cache is a tile, or as many elements of a row.
int64_t getLinesPerPage(const DeviceLayout &layout);

/// The layout that a value has or will have on the device.
DeviceLayout getLayout(Value value);

/// Whether an access gives the very pages of its source, in order.
bool isView(const Access &access, const Target &target);

/// The one load of a program that only stores what it loads, tile for tile.
tile::LoadOp findMove(tile::ProgramOp program);
/// The input whose very pages a program would copy, if that is all that it
/// does.
Value findViewed(tile::ProgramOp program, const Target &target);

} // namespace mlir::tt
