#include "compiler/Planning/TileRead.h"

namespace mlir::tt {
namespace {

/// An element's page, and its row and column within the page.
struct Coordinates {
  AffineExpr page;
  AffineExpr row;
  AffineExpr col;
};

Coordinates locate(const DeviceLayout &layout, ArrayRef<AffineExpr> index,
                   MLIRContext *context) {
  AffineExpr zero = getAffineConstantExpr(0, context);
  std::array<AffineExpr, 2> shard = {zero, zero};
  std::array<AffineExpr, 2> within = {zero, zero};
  for (unsigned axis : {0, 1}) {
    for (auto [expr, stride] : llvm::zip(index, layout.strides[axis])) {
      within[axis] = within[axis] + expr * stride;
    }
    if (layout.grid[axis] > 1) {
      shard[axis] = within[axis].floorDiv(layout.shard[axis]);
      within[axis] = within[axis] % layout.shard[axis];
    }
  }
  auto [row, col] = within;
  AffineExpr first =
      linearizeIndex(shard, layout.grid) * layout.getPagesPerShard();
  if (!layout.tiled) {
    return {first + row, zero, col};
  }
  return {first + row.floorDiv(kTileSide) * countTiles(layout.shard[1]) +
              col.floorDiv(kTileSide),
          row % kTileSide, col % kTileSide};
}

/// Tries one length of run. Its variables are TileRead's, and one more for the
/// element within the run.
class Attempt {
public:
  Attempt(const Access &access, const Target &target, TileRead base,
          int64_t step)
      : access(access), target(target), read(std::move(base)),
        context(target.chip.getContext()), rank(access.shape.size()) {
    read.runStep = step;
    read.runLength = std::min(step, read.cols);
    read.domain = {getTileGrid(access.shape), access.getDomain().symbols};
    read.domain.dims.append(
        {std::min(read.rows, kTileSide),
         llvm::divideCeilSigned(std::min(read.cols, kTileSide), step),
         read.runLength});
    indices = getDims(context, rank);
    indices[rank - 2] = indices[rank - 2] * kTileSide + dim(rank);
    indices[rank - 1] =
        indices[rank - 1] * kTileSide + dim(rank + 1) * step + dim(rank + 2);
  }

  std::optional<TileRead> run(TileRead::Kind kind) {
    read.kind = kind;
    for (const Access::Lookup &lookup : access.lookups) {
      TileRead::Place place = placeOf(lookup.indices, lookup.index);
      if (!isUniform(place.page) || !isUniform(place.offset)) {
        return std::nullopt;
      }
      read.lookups.push_back({place, lookup.limit});
    }
    for (const Access::Piece &piece : access.pieces) {
      TileRead::Piece &planned = read.pieces.emplace_back();
      planned.fill = piece.fill;
      for (auto [original, isEquality] : piece.guard) {
        // e >= 0 just where e floordiv n >= 0, which may be the same for a run.
        AffineExpr expr =
            substitute(isEquality ? original : original.floorDiv(read.runStep));
        if (!isUniform(expr)) {
          return std::nullopt;
        }
        planned.guard.push_back({expr, isEquality});
      }
      if (piece.source &&
          !(kind == TileRead::Kind::Runs ? planRuns(piece, planned)
                                         : planTile(piece, planned))) {
        return std::nullopt;
      }
    }
    return read;
  }

private:
  AffineExpr dim(unsigned position) const {
    return getAffineDimExpr(position, context);
  }

  AffineExpr substitute(AffineExpr expr) const {
    return read.domain.simplify(expr.replaceDims(indices));
  }

  /// Whether one transfer sees one value of `expr`.
  bool isUniform(AffineExpr expr) const {
    return !expr.isFunctionOfDim(rank + 2) &&
           (read.kind == TileRead::Kind::Runs || !expr.isFunctionOfDim(rank));
  }

  TileRead::Place placeOf(Value tensor, ArrayRef<AffineExpr> index) const {
    DeviceLayout layout = getLayout(tensor);
    auto [page, row, col] = locate(layout, index, context);
    AffineExpr offset =
        layout.tiled
            ? linearizeIndex({row.floorDiv(kFaceSide), col.floorDiv(kFaceSide),
                              row % kFaceSide, col % kFaceSide},
                             {2, 2, kFaceSide, kFaceSide})
            : col;
    return {tensor, substitute(page), substitute(offset)};
  }

  bool planTile(const Access::Piece &piece, TileRead::Piece &planned) const {
    DeviceLayout layout = getLayout(piece.source);
    auto [page, row, col] = locate(layout, piece.index, context);
    if (read.kind == TileRead::Kind::TransposedTile) {
      std::swap(row, col);
    }
    planned.place = {piece.source, substitute(page),
                     getAffineConstantExpr(0, context)};
    planned.aligned = true;
    return layout.tiled && isUniform(planned.place.page) &&
           substitute(row) == read.domain.simplify(dim(rank)) &&
           substitute(col) == read.domain.simplify(dim(rank + 2));
  }

  bool planRuns(const Access::Piece &piece, TileRead::Piece &planned) const {
    DeviceLayout layout = getLayout(piece.source);
    planned.place = placeOf(piece.source, piece.index);
    AffineExpr &start = planned.place.offset;
    start = read.domain.simplify(start - dim(rank + 2));
    if (!isUniform(planned.place.page) || !isUniform(start)) {
      return false;
    }
    // A run may not leave its row, even where it ends in padding.
    if (!layout.tiled && (!start.isMultipleOf(read.runStep) ||
                          layout.shard[1] % read.runStep != 0)) {
      return false;
    }
    int64_t unit =
        target.getAlignment(layout.space) / getElementBytes(layout.format);
    planned.aligned = read.runStep % unit == 0 && start.isMultipleOf(unit);
    return true;
  }

  const Access &access;
  const Target &target;
  TileRead read;
  MLIRContext *context;
  unsigned rank;
  SmallVector<AffineExpr> indices;
};

} // namespace

TileRead TileRead::plan(const Access &access, const Target &target,
                        Abilities abilities) {
  unsigned rank = access.shape.size();
  TileRead base;
  const Access::Piece &first = access.pieces.front();
  base.format = first.source ? getLayout(first.source).format
                             : *getStoredType(first.fill.getType());
  base.broadcastRow = abilities.broadcast && access.shape[rank - 2] > 1 &&
                      !access.dependsOn(rank - 2);
  base.broadcastColumn = abilities.broadcast && access.shape[rank - 1] > 1 &&
                         !access.dependsOn(rank - 1);
  base.rows = base.broadcastRow ? 1 : access.shape[rank - 2];
  base.cols = base.broadcastColumn ? 1 : access.shape[rank - 1];

  // Two short reads fetch one row with far less traffic than its whole tile.
  if (base.broadcastRow) {
    std::optional<TileRead> row =
        Attempt(access, target, base, kFaceSide).run(Kind::Runs);
    if (row && !row->needsCache()) {
      return *row;
    }
  }
  std::optional<TileRead> read =
      Attempt(access, target, base, kTileSide).run(Kind::Tile);
  if (!read && abilities.transpose) {
    read = Attempt(access, target, base, kTileSide).run(Kind::TransposedTile);
  }
  // Runs of one element always work.
  for (int64_t step = kFaceSide; !read; step /= 2) {
    read = Attempt(access, target, base, step).run(Kind::Runs);
  }
  return *read;
}

int64_t TileRead::getCost() const {
  constexpr int64_t kRearrange = 200;
  constexpr int64_t kRequest = 25;
  constexpr int64_t kCopy = 10;
  int64_t cost = kRearrange * (broadcastRow + broadcastColumn +
                               (kind == Kind::TransposedTile)) +
                 (broadcastRow ? 0 : getTransferCost(format));
  if (kind != Kind::Runs) {
    return cost;
  }
  ArrayRef<int64_t> inner = ArrayRef(domain.dims).take_back(3);
  return cost + inner[0] * inner[1] *
                    (kRequest + (needsCache() ? kCopy * runLength : 0));
}

int64_t getTransferCost(DataType format) {
  // With all cores busy, each gets about three bytes of DRAM a cycle.
  return getTileBytes(format) / 3;
}

bool TileRead::needsCache() const {
  return llvm::any_of(pieces, [](const Piece &piece) {
    return piece.place.tensor && !piece.aligned;
  });
}

SmallVector<int64_t> getTileGrid(ArrayRef<int64_t> shape) {
  SmallVector<int64_t> grid(shape);
  for (int64_t &size : MutableArrayRef(grid).take_back(2)) {
    size = countTiles(size);
  }
  return grid;
}

DeviceLayout getLayout(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (auto region = argument
                        ? dyn_cast<RegionOp>(argument.getOwner()->getParentOp())
                        : nullptr) {
    return DeviceLayout(
        getTensorType(region.getInputs()[argument.getArgNumber()]));
  }
  return DeviceLayout(getTensorType(value).dropEncoding());
}

bool isView(const Access &access, const Target &target) {
  if (!access.isPlain()) {
    return false;
  }
  TileRead read = TileRead::plan(access, target, {});
  SmallVector<int64_t> grid = getTileGrid(access.shape);
  AffineExpr position =
      linearizeIndex(getDims(target.chip.getContext(), grid.size()), grid);
  return read.kind == TileRead::Kind::Tile &&
         read.pieces[0].place.page == read.domain.simplify(position) &&
         getLayout(access.pieces[0].source).getPageCount() ==
             ShapedType::getNumElements(grid);
}

} // namespace mlir::tt
