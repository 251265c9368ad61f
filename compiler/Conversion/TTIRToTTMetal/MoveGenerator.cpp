// Regions that only move data, or change a layout. Every bit survives: tiles
// pass through the compute engine only to be transposed, as integers.
#include "compiler/Conversion/TTIRToTTMetal/TileReader.h"

namespace mlir::tt {

using namespace ttkernel;
using Role = DispatchBuilder::Role;

constexpr int64_t kBufferTiles = 8;

static TypedAttr getPaddingValue(OOBVal padding, Type type) {
  double value = padding == OOBVal::One      ? 1
                 : padding == OOBVal::Inf    ? INFINITY
                 : padding == OOBVal::NegInf ? -INFINITY
                                             : 0;
  if (isa<FloatType>(type)) {
    return FloatAttr::get(type, value);
  }
  return IntegerAttr::get(
      IntegerType::get(type.getContext(), 32),
      static_cast<int32_t>(std::clamp<double>(value, INT32_MIN, INT32_MAX)));
}

/// Restates an access over [grid rows, grid columns, shard rows, shard columns]
/// of the layout that it is written to, whose tiles are then in page order.
static Access overShards(const Access &access, RankedTensorType type) {
  DeviceLayout layout(type);
  MLIRContext *context = type.getContext();
  SmallVector<AffineExpr> dims = getDims(context, 4);
  SmallVector<AffineExpr> index(access.shape.size(),
                                getAffineConstantExpr(0, context));
  size_t added = access.shape.size() - type.getRank();
  SmallVector<Constraint> inside;
  for (unsigned axis : {0, 1}) {
    AffineExpr rest = dims[axis] * layout.shard[axis] + dims[2 + axis];
    for (unsigned dim : llvm::reverse(layout.getDimsByStride(axis))) {
      index[added + dim] = rest.floorDiv(layout.strides[axis][dim]);
      inside.push_back({layout.shape[dim] - 1 - index[added + dim], false});
      rest = rest % layout.strides[axis][dim];
    }
    inside.push_back({rest, true});
  }
  Access result = access.at(
      {layout.grid[0], layout.grid[1], layout.shard[0], layout.shard[1]},
      index);
  for (Access::Piece &piece : result.pieces) {
    llvm::append_range(piece.guard, inside);
  }
  result.pieces.push_back(
      {nullptr,
       getPaddingValue(layout.padding, type.getElementType()),
       {},
       {}});
  result.simplify();
  return result;
}

static void readTile(KernelBuilder &kernel, TileReader &source,
                     const CircularBuffer &buffer, ArrayRef<Int> tile) {
  kernel.call<CBReserveBackOp>(buffer, 1);
  source.emit(tile, kernel.callInt<GetWritePtrOp>(buffer).named("address"));
  kernel.call<NocAsyncReadBarrierOp>();
  kernel.call<CBPushBackOp>(buffer, 1);
}

/// Writes the tile at the front of `buffer` into pages that are rows.
static void writeRows(DispatchBuilder &dispatch, const CircularBuffer &buffer,
                      const DeviceLayout &layout, ArrayRef<Int> tile) {
  KernelBuilder &writer = dispatch.writer;
  int64_t elementBytes = getElementBytes(layout.format);
  int64_t faceBytes = kFaceSide * elementBytes;
  writer.call<CBWaitFrontOp>(buffer, 1);
  Int from = writer.callInt<GetReadPtrOp>(buffer).named("from");
  Int firstPage = ((tile[0] * layout.grid[1] + tile[1]) * layout.shard[0] +
                   tile[2] * kTileSide)
                      .named("first_page");
  Int faces =
      (countValid(layout.shard[1], tile[3]) + (kFaceSide - 1)) / kFaceSide;
  writer.loop("row", countValid(layout.shard[0], tile[2]), [&](Int row) {
    writer.loop("face", faces, [&](Int face) {
      Int offset = ((tile[3] * 2 + face) * faceBytes).named("offset");
      Value to = dispatch.getPageAddress(writer, dispatch.region,
                                         firstPage + row, offset);
      writer.call<NocAsyncWriteOp>(
          from + getOffsetInTile(row, face * kFaceSide) * elementBytes, to,
          min(Int(layout.getPageBytes(dispatch.target)) - offset, faceBytes));
    });
  });
  writer.call<NocAsyncWritesFlushedOp>();
  writer.call<CBPopFrontOp>(buffer, 1);
}

static void transposeTiles(DispatchBuilder &dispatch, const CircularBuffer &in,
                           const CircularBuffer &out) {
  KernelBuilder &compute = dispatch.compute;
  compute.call<TransposeInitOp>(in, out);
  dispatch.forEachShare(compute, "tile", [&](Int) {
    compute.call<CBWaitFrontOp>(in, 1);
    compute.call<TileRegsAcquireOp>();
    compute.call<TransposeTileOp>(in, 0, 0);
    compute.call<TileRegsCommitOp>();
    compute.call<CBPopFrontOp>(in, 1);
    compute.call<CBReserveBackOp>(out, 1);
    compute.call<TileRegsWaitOp>();
    compute.call<PackTileOp>(0, out, Value());
    compute.call<TileRegsReleaseOp>();
    compute.call<CBPushBackOp>(out, 1);
  });
}

/// Gathering runs keeps a RISC-V processor busy far longer than the NoC, so the
/// two of a core take turns with the tiles.
static void gatherOnBothProcessors(DispatchBuilder &dispatch,
                                   const TileRead &read,
                                   ArrayRef<int64_t> grid) {
  for (KernelBuilder *kernel : {&dispatch.reader, &dispatch.writer}) {
    CircularBuffer buffer = dispatch.addBuffer(Role::Input, read.format, 1);
    TileReader source(dispatch, *kernel, read);
    dispatch.forEachShare(*kernel, "tile", [&](Int tile) {
      kernel->when(kernel->compare(arith::CmpIPredicate::eq, tile % 2,
                                   kernel == &dispatch.writer),
                   [&] {
                     readTile(*kernel, source, buffer,
                              kernel->delinearize(tile, grid));
                     writeTile(dispatch, *kernel, buffer, tile);
                   });
    });
    kernel->call<NocAsyncWriteBarrierOp>();
  }
}

void generateMove(DispatchBuilder &dispatch, const TileProgram &program) {
  RankedTensorType type = dispatch.region.getType();
  DeviceLayout layout(type);
  SmallVector<int64_t> grid = getTileGrid(program.shape);
  TileRead read = program.nodes[0].read;
  if (!hasTiledLayout(type)) {
    Access access = overShards(program.nodes[0].access, type);
    grid = getTileGrid(access.shape);
    read = TileRead::plan(access, dispatch.target, {});
  }
  dispatch.spreadOverCores(ShapedType::getNumElements(grid));
  dispatch.usesCompute = read.kind == TileRead::Kind::TransposedTile;
  // With few runs to a tile DRAM sets the pace, and each NoC is slow one way.
  if (read.kind == TileRead::Kind::Runs && layout.tiled &&
      read.getCost() > 2 * getTransferCost(read.format)) {
    return gatherOnBothProcessors(dispatch, read, grid);
  }

  DataType format = dispatch.usesCompute ? DataType::UInt16 : layout.format;
  CircularBuffer in = dispatch.addBuffer(Role::Input, format, kBufferTiles);
  CircularBuffer out = in;
  if (dispatch.usesCompute) {
    out = dispatch.addBuffer(Role::Output, format, kBufferTiles);
    transposeTiles(dispatch, in, out);
  }

  KernelBuilder &reader = dispatch.reader;
  TileReader source(dispatch, reader, read);
  dispatch.forEachShare(reader, "tile", [&](Int tile) {
    readTile(reader, source, in, reader.delinearize(tile, grid));
  });

  KernelBuilder &writer = dispatch.writer;
  dispatch.forEachShare(writer, "tile", [&](Int tile) {
    if (layout.tiled) {
      writeTile(dispatch, writer, out, tile);
    } else {
      writeRows(dispatch, out, layout, writer.delinearize(tile, grid));
    }
  });
  writer.call<NocAsyncWriteBarrierOp>();
}

} // namespace mlir::tt
