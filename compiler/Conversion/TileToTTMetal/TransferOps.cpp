// The ops of the reader and the writer.
#include "compiler/Conversion/TileToTTMetal/Emitter.h"

namespace mlir::tt {

using namespace tile;
using namespace ttkernel;
using arith::CmpIPredicate;

/// The tile that a load reads, in its source's own grid.
SmallVector<Int> Emitter::locate(LoadOp op) {
  IndexDomain domain = getDomain(op);
  Shape grid = op.getTileGrid();
  SmallVector<Int> tile;
  Int position = 0;
  for (auto [expr, size] : llvm::zip(op.getMap().getResults(), grid)) {
    tile.push_back(domain.getRange(expr).max < size
                       ? evaluate(op, expr)
                       : min(evaluate(op, expr), size - 1));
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
  SmallVector<Int> tile = locate(op);
  readers[getReadKey(op)]->emit(tile, address.named("address"));
  if (op.getZero()) {
    zeroPadding(op, tile, address);
  }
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
    Value elements = kernel.pointer(
        address, getElementBytes(op.getType().getBuffer().getFormat()) * 8,
        "tile");
    kernel.loop("row", columns ? 0 : first, kTileSide, [&](Int row) {
      kernel.loop("col", columns ? first : 0, kTileSide, [&](Int col) {
        kernel.call<StoreToL1Op>(0, elements, getOffsetInTile(row, col));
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
      kernel.call<NocAsyncWriteOp>(
          from, dispatch.getPageAddress(kernel, dispatch.program, page, 0),
          buffer.getPageSize());
    });
  });
}

void Emitter::emit(ScatterOp op) {
  IndexDomain domain = getDomain(op);
  SmallVector<Int> tile;
  Value inside;
  for (auto [expr, size] :
       llvm::zip(op.getMap().getResults(), getStoredGrid(op))) {
    tile.push_back(evaluate(op, expr));
    if (domain.getRange(expr).max >= size) {
      inside = kernel.both(
          inside, kernel.compare(CmpIPredicate::slt, tile.back(), size));
    }
  }
  kernel.when(inside, [&] {
    Int from =
        kernel.callInt<GetReadPtrOp>(op.getPages().getType().getBuffer());
    readers[getReadKey(op)]->emit(tile, from.named("from"));
  });
}

void Emitter::emit(GatherOp op) {
  exchange = &exchanges.at(op.getAlong());
  exchange->gather(op);
}

void Emitter::emit(MulticastOp op) {
  multicasts.at(op.getAlong()).emit(op.getType());
}

void Emitter::emit(IfChangedOp op) {
  Value changed =
      readers[getReadKey(op.getLoad())]->testChanged(locate(op.getLoad()));
  kernel.when(changed, [&] { emit(*op.getBody()); });
}

} // namespace mlir::tt
