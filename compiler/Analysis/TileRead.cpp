#include "compiler/Analysis/TileRead.h"

#include "compiler/Dialect/Tile/TileBuilder.h"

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

  std::optional<TileRead> run() {
    read.isWholeTile = read.runStep == kTileSide;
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
      if (piece.source && !(read.isWholeTile ? planTile(piece, planned)
                                             : planRuns(piece, planned))) {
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
           (!read.isWholeTile || !expr.isFunctionOfDim(rank));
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
                        Extent extent, int64_t longestRun) {
  unsigned rank = access.shape.size();
  TileRead base;
  const Access::Piece &first = access.pieces.front();
  base.format = first.source ? getLayout(first.source).format
                             : *getStoredType(first.fill.getType());
  base.extent = extent;
  base.rows = extent.firstRow ? 1 : access.shape[rank - 2];
  base.cols = extent.firstColumn ? 1 : access.shape[rank - 1];

  // Two short reads fetch one row with far less traffic than its whole tile.
  if (extent.firstRow) {
    std::optional<TileRead> row =
        Attempt(access, target, base, kFaceSide).run();
    if (row && !row->needsCache()) {
      return *row;
    }
  }
  // Runs of one element always work.
  std::optional<TileRead> read;
  for (int64_t step = longestRun; !read; step /= 2) {
    read = Attempt(access, target, base, step).run();
  }
  return *read;
}

TileRead planRead(tile::LoadOp load, const Target &target) {
  return TileRead::plan(load.getAccess(), target,
                        {load.getFirstRow(), load.getFirstColumn()});
}

TileRead planWrite(const Access &access, bool isUpdate, const Target &target) {
  bool fillsTiles = access.shape.back() % kTileSide == 0 &&
                    access.shape.end()[-2] % kTileSide == 0;
  return TileRead::plan(access, target, {},
                        isUpdate && !fillsTiles ? kFaceSide : kTileSide);
}

/// Null unless the access reads whole tiles. It is quicker than a full plan.
static std::optional<TileRead> planWholeTiles(const Access &access,
                                              const Target &target) {
  TileRead base;
  base.rows = access.shape.end()[-2];
  base.cols = access.shape.back();
  return Attempt(access, target, base, kTileSide).run();
}

bool readsWholeTiles(const Access &access, const Target &target) {
  return planWholeTiles(access, target).has_value();
}

TileRead::Extent findExtent(const Access &access) {
  auto repeats = [&](unsigned dim) {
    return access.shape[dim] > 1 && !access.dependsOn(dim);
  };
  return {repeats(access.shape.size() - 2), repeats(access.shape.size() - 1)};
}

std::optional<Access> findTransposed(const Access &access,
                                     const Target &target) {
  if (planWholeTiles(access, target)) {
    return std::nullopt;
  }
  Shape shape = access.shape;
  SmallVector<AffineExpr> index =
      getDims(target.chip.getContext(), shape.size());
  std::swap(shape.end()[-1], shape.end()[-2]);
  std::swap(index.end()[-1], index.end()[-2]);
  Access swapped = access.at(shape, index);
  return planWholeTiles(swapped, target) ? std::optional(swapped)
                                         : std::nullopt;
}

int64_t getLinesPerPage(const DeviceLayout &layout) {
  return layout.tiled
             ? 1
             : llvm::divideCeilSigned(layout.shard[1], kTileSide * kTileSide);
}

SmallVector<std::pair<DataType, int64_t>> TileRead::getCaches() const {
  // A prime above 32, so that the 32 tiles of a strided gather do not collide.
  constexpr int64_t kMostLines = 37;
  SmallVector<std::pair<DataType, int64_t>> caches(lookups.size(),
                                                   {DataType::Int32, 1});
  int64_t lines = 0;
  for (const Piece &piece : pieces) {
    if (piece.place.tensor && !piece.aligned) {
      DeviceLayout layout = getLayout(piece.place.tensor);
      lines = std::max(lines, layout.getPageCount() * getLinesPerPage(layout));
    }
  }
  if (lines != 0) {
    caches.emplace_back(format,
                        std::min(lines * std::ssize(pieces), kMostLines));
  }
  if (getPatternFill()) {
    caches.emplace_back(format, 0);
  }
  return caches;
}

TypedAttr TileRead::getPatternFill() const {
  TypedAttr fill = pieces.back().fill;
  return fill && getLaneBits(fill) != 0 && runLength % kFaceSide == 0 &&
                 rows > kTileSide
             ? fill
             : nullptr;
}

int64_t TileRead::getCacheBytes() const {
  int64_t bytes = 0;
  for (auto [lineFormat, lines] : getCaches()) {
    bytes += (lines + 1) * getTileBytes(lineFormat);
  }
  return bytes;
}

bool TileRead::needsCache() const {
  return llvm::any_of(pieces, [](const Piece &piece) {
    return piece.place.tensor && !piece.aligned;
  });
}

DeviceLayout getLayout(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (auto program = argument ? dyn_cast<tile::ProgramOp>(
                                    argument.getOwner()->getParentOp())
                              : nullptr) {
    return DeviceLayout(
        getTensorType(program.getInputs()[argument.getArgNumber()]));
  }
  if (auto result = value.getDefiningOp<tile::ResultOp>()) {
    return DeviceLayout(cast<tile::ProgramOp>(result->getParentOp()).getType());
  }
  return DeviceLayout(getTensorType(value).dropEncoding());
}

bool isView(const Access &access, const Target &target) {
  std::optional<TileRead> read =
      access.isPlain() ? planWholeTiles(access, target) : std::nullopt;
  SmallVector<int64_t> grid = getTileGrid(access.shape);
  AffineExpr position =
      linearizeIndex(getDims(target.chip.getContext(), grid.size()), grid);
  return read &&
         read->pieces[0].place.page == read->domain.simplify(position) &&
         getLayout(access.pieces[0].source).getPageCount() ==
             ShapedType::getNumElements(grid);
}

tile::LoadOp findMove(tile::ProgramOp program) {
  tile::ParallelOp parallel = program.getParallel();
  auto load = dyn_cast<tile::LoadOp>(parallel.getBody()->front());
  auto store = load ? dyn_cast<tile::StoreOp>(load->getNextNode()) : nullptr;
  tile::TileBuilder b(program);
  bool isMove = store && store.getPages() == load.getResult() &&
                isa<tile::YieldOp>(store->getNextNode()) && !load.getZero() &&
                !load.getFirstRow() && !load.getFirstColumn() &&
                b.isIndexedBy(load, parallel) &&
                b.isIndexedBy(store, parallel) &&
                ArrayRef(load.getTileGrid()) == parallel.getCounts() &&
                ArrayRef(store.getTileGrid()) == parallel.getCounts();
  return isMove ? load : nullptr;
}

Value findViewed(tile::ProgramOp program, const Target &target) {
  // The result of a change of layout, or of a copy, is to be new pages.
  bool mayAlias = !isOnDevice(program.getType()) && !program.getOutput() &&
                  !program.getMayHandOver();
  tile::LoadOp load = mayAlias ? findMove(program) : nullptr;
  std::optional<Access> access =
      load ? std::optional(load.getAccess()) : std::nullopt;
  if (!access || !isView(*access, target)) {
    return nullptr;
  }
  auto inside = cast<BlockArgument>(access->pieces[0].source);
  return getLayout(inside).space == MemorySpace::DRAM
             ? program.getInputs()[inside.getArgNumber()]
             : Value();
}

} // namespace mlir::tt
