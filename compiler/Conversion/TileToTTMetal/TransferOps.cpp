// The ops of the reader and the writer.
#include "compiler/Conversion/TileToTTMetal/Emitter.h"

namespace mlir::tt {

using namespace tile;
using namespace ttkernel;
using arith::CmpIPredicate;

/// Whether an op's tile is in `grid`. Null if it always is.
Value Emitter::testInside(Indexed op, ArrayRef<int64_t> grid) {
  Value inside;
  for (auto [expr, size] : llvm::zip(op.getMap().getResults(), grid)) {
    if (getDomain(op).getRange(expr).max >= size) {
      inside = kernel.both(
          inside, kernel.compare(CmpIPredicate::slt, evaluate(op, expr), size));
    }
  }
  return inside;
}

/// The tile that a load reads, in its source's own grid.
SmallVector<Int> Emitter::locate(LoadOp op) {
  SmallVector<Int> tile;
  Int position = 0;
  for (auto [expr, size] :
       llvm::zip(op.getMap().getResults(), op.getTileGrid())) {
    tile.push_back(evaluate(op, expr));
    position = op.getGrid() ? position * size + tile.back() : position;
  }
  return op.getGrid() ? kernel.delinearize(
                            position, getTileGrid(getShape(op.getSource())))
                      : tile;
}

void Emitter::emit(LoadOp op) {
  CBType buffer = op.getType().getBuffer();
  Int address;
  if (isPiece(op)) {
    auto block = cast<CollectOp>(op->getParentOp());
    for (auto [iv, count] : llvm::zip(block.getIvs(), block.getCounts())) {
      address = address * count + variables.lookup(iv);
    }
    address = blockAddress + address * buffer.getPageSize();
  } else {
    address = kernel.callInt<GetWritePtrOp>(buffer);
  }
  address.named("address");
  kernel.when(
      testInside(op, op.getTileGrid()),
      [&] {
        SmallVector<Int> tile = locate(op);
        readers[getReadKey(op)]->emit(tile, address);
        if (op.getZero()) {
          zeroPadding(op, tile, address);
        }
      },
      [&] {
        readRepeated(kernel, getZeros(kernel), address, buffer.getPageSize());
      });
}

void Emitter::zeroPadding(LoadOp op, ArrayRef<Int> tile, Int address) {
  bool columns = op.getZero() == Line::Columns;
  size_t axis = tile.size() - (columns ? 1 : 2);
  int64_t length = getShape(op.getSource())[axis];
  int64_t first = length % kTileSide;
  int64_t last = countTiles(length) - 1;
  if (first == 0 ||
      (!op.getGrid() &&
       getDomain(op).getRange(op.getMap().getResult(axis)).max < last)) {
    return;
  }
  kernel.when(kernel.compare(CmpIPredicate::eq, tile[axis], last), [&] {
    kernel.call<NocAsyncReadBarrierOp>();
    int64_t bytes = getElementBytes(op.getType().getBuffer().getFormat());
    auto clear = [&](int64_t row, int64_t col, int64_t count) {
      readRepeated(kernel, getZeros(kernel),
                   address + getOffsetInTile(row, col) * bytes, count * bytes);
    };
    if (!columns) {
      int64_t rest = (kTileSide - first) % kFaceSide * kFaceSide;
      clear(first, 0, rest);
      clear(first, kFaceSide, rest);
      return clear(kFaceSide, 0,
                   first <= kFaceSide ? kFaceSide * kTileSide : 0);
    }
    // The rows past the last give only padding.
    int64_t rows = std::min(getShape(op.getSource()).end()[-2], kTileSide);
    for (int64_t row = 0; first <= kFaceSide && row < rows; row += kFaceSide) {
      clear(row, kFaceSide, std::min(rows - row, kFaceSide) * kFaceSide);
    }
    Value elements = kernel.pointer(address, bytes * 8, "tile");
    kernel.loop("row", first % kFaceSide != 0 ? rows : 0, [&](Int row) {
      Int start = getOffsetInTile(row, first).named("start");
      kernel.loop("col", kFaceSide - first % kFaceSide, [&](Int col) {
        kernel.call<StoreToL1Op>(0, elements, start + col);
      });
    });
  });
}

/// Writes a tile into pages that are rows.
void Emitter::writeRows(ArrayRef<Int> tile, Int from) {
  DeviceLayout layout(dispatch.program.getType());
  int64_t elementBytes = getElementBytes(layout.format);
  int64_t faceBytes = kFaceSide * elementBytes;
  Int firstPage = ((tile[0] * layout.grid[1] + tile[1]) * layout.shard[0] +
                   tile[2] * kTileSide)
                      .named("first_page");
  Int faces =
      (countValid(layout.shard[1], tile[3]) + (kFaceSide - 1)) / kFaceSide;
  kernel.loop("row", countValid(layout.shard[0], tile[2]), [&](Int row) {
    kernel.loop("face", faces, [&](Int face) {
      Int offset = ((tile[3] * 2 + face) * faceBytes).named("offset");
      Value to = dispatch.getPageAddress(kernel, dispatch.program,
                                         firstPage + row, offset);
      kernel.call<NocAsyncWriteOp>(
          from + getOffsetInTile(row, face * kFaceSide) * elementBytes, to,
          min(Int(layout.getPageBytes(dispatch.target)) - offset, faceBytes));
    });
  });
}

/// The rows and columns to store of each tile.
static Shape getStoredPart(RankedTensorType type) {
  Shape size(ArrayRef(atLeast2D(type.getShape())).take_back(2));
  // A face that is all padding may never have been written.
  bool skipsAFace =
      size[1] > kTileSide && (size[1] - 1) % kTileSide < kFaceSide;
  return hasTiledLayout(type) && !skipsAFace ? size : Shape(2, kTileSide);
}

void Emitter::emit(StoreOp op) {
  CBType buffer = op.getPages().getType().getBuffer();
  IndexDomain domain = getDomain(op);
  Shape grid = op.getTileGrid();
  Shape block(grid.size(), 1);
  block.back() = static_cast<int64_t>(op.getColumns());
  block.end()[-2] = op.getPages().getType().getCount() / block.back();
  Int start = kernel.callInt<GetReadPtrOp>(buffer).named("from");
  Int firstPage = evaluate(op, linearizeIndex(op.getMap().getResults(), grid));
  kernel.loop("tile", countElements(block), [&](Int number) {
    SmallVector<Int> within = kernel.delinearize(number, block);
    Value inside;
    for (auto [expr, size, extent, offset] :
         llvm::zip(op.getMap().getResults(), grid, block, within)) {
      if (domain.getRange(expr).max + extent > size) {
        inside = kernel.both(inside,
                             kernel.compare(CmpIPredicate::slt,
                                            evaluate(op, expr) + offset, size));
      }
    }
    kernel.when(inside, [&] {
      Int page = (firstPage + within.end()[-2] * grid.back() + within.back())
                     .named("page");
      Int from = start + number * buffer.getPageSize();
      if (!DeviceLayout(dispatch.program.getType()).tiled) {
        return writeRows(
            kernel.delinearize(page, dispatch.program.getResultGrid()), from);
      }
      Shape size = getStoredPart(dispatch.program.getType());
      forEachPart(
          kernel, buffer.getFormat(), size.end()[-2], size.back(),
          [&](Int offset, int64_t bytes) {
            kernel.call<NocAsyncWriteOp>(
                from + offset,
                dispatch.getPageAddress(kernel, dispatch.program, page, offset),
                bytes);
          });
    });
  });
}

void Emitter::emit(ScatterOp op) {
  kernel.when(testInside(op, getStoredGrid(op)), [&] {
    auto tile =
        llvm::map_to_vector(op.getMap().getResults(), [&](AffineExpr expr) {
          return evaluate(op, expr);
        });
    Int from =
        kernel.callInt<GetReadPtrOp>(op.getPages().getType().getBuffer());
    readers[getReadKey(op)]->emit(tile, from.named("from"));
  });
}

void Emitter::meetPeers(SyncOp op) {
  Operation *next = op;
  while (next && !isa<GatherOp>(next)) {
    next = next->getNextNode();
  }
  // Its signals could overtake a multicast.
  if (!multicasts.empty()) {
    kernel.call<NocAsyncWriteBarrierOp>();
  }
  if (next && thread == Thread::Writer) {
    exchanges.at(cast<GatherOp>(next).getAlong()).awaitRoom();
  }
}

void Emitter::emit(GatherOp op) { exchanges.at(op.getAlong()).gather(op); }

void Emitter::emit(MulticastOp op) {
  multicasts.at(op.getAlong()).emit(op.getType());
}

void Emitter::emit(IfChangedOp op) {
  LoadOp load = op.getLoad();
  kernel.when(testInside(load, load.getTileGrid()), [&] {
    Value changed = readers[getReadKey(load)]->testChanged(locate(load));
    kernel.when(changed, [&] { emit(*op.getBody()); });
  });
}

} // namespace mlir::tt
