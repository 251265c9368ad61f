#include "compiler/Conversion/TileToTTMetal/TileReader.h"

#include "compiler/Analysis/RowSpans.h"

namespace mlir::tt {

using namespace ttkernel;
using arith::CmpIPredicate;

constexpr int64_t kTileElements = kTileSide * kTileSide;
/// As many as the firmware has zeros.
constexpr int64_t kPatternBytes = 512;

Int countValid(int64_t size, Int tile) {
  if (size <= kTileSide || size % kTileSide == 0) {
    return std::min(size, kTileSide);
  }
  return min(Int(size) - tile * kTileSide, kTileSide);
}

Int getOffsetInTile(Int row, Int col) {
  constexpr int64_t kFace = kFaceSide * kFaceSide;
  return row / kFaceSide * (2 * kFace) + row % kFaceSide * kFaceSide +
         (col / kFaceSide * kFace + col % kFaceSide);
}

void forEachPart(KernelBuilder &kernel, DataType format, int64_t rows,
                 int64_t cols, function_ref<void(Int, int64_t)> body) {
  if (!movesByRows(format, rows)) {
    return body(0, getTileBytes(format));
  }
  // Every chip's alignment divides two rows of a face.
  int64_t rowBytes = kFaceSide * getElementBytes(format);
  kernel.loop("face", cols > kFaceSide ? 2 : 1, [&](Int face) {
    body((face * (kFaceSide * rowBytes)).named("offset"),
         (rows + rows % 2) * rowBytes);
  });
}

TileReader::TileReader(DispatchBuilder &dispatch, KernelBuilder &kernel,
                       TileRead plan, bool writes)
    : dispatch(dispatch), kernel(kernel), read(std::move(plan)), writes(writes),
      format(read.format), symbols(read.lookups.size()) {
  for (auto [lineFormat, lines] : read.getCaches()) {
    if (lookupCaches.size() < read.lookups.size()) {
      lookupCaches.push_back(createCache(lineFormat, lines, "index_cache"));
    } else if (lines == 0) {
      Int page = kernel.callInt<GetWritePtrOp>(dispatch.addScratch(format, 1));
      store(read.getPatternFill(), page,
            kPatternBytes / getElementBytes(format));
      pattern = kernel.callNoc<GetNocAddrOp>(page);
      kernel.setName(pattern, "padding");
    } else {
      cache = createCache(lineFormat, lines, "cache");
    }
  }
}

TileReader::Cache TileReader::createCache(DataType lineFormat, int64_t slots,
                                          const Twine &name) {
  // The tags take one more page, after the lines.
  CBType buffer = dispatch.addScratch(lineFormat, slots + 1);
  Int data = kernel.callInt<GetWritePtrOp>(buffer).named(name);
  Value tags =
      kernel.pointer(data + slots * buffer.getPageSize(), 32, name + "_tags");
  kernel.loop("slot", slots,
              [&](Int slot) { kernel.call<StoreToL1Op>(-1, tags, slot); });
  return {data, tags, slots};
}

Int TileReader::fetch(const Cache &from, const TileRead::Place &place,
                      int64_t owner, int64_t owners) {
  DeviceLayout layout = getLayout(place.tensor);
  int64_t elementBytes = getElementBytes(layout.format);
  int64_t lineBytes = kTileElements * elementBytes;
  int64_t pageBytes = layout.getPageBytes(dispatch.target);
  int64_t linesPerPage = getLinesPerPage(layout);

  Int page = evaluate(place.page).named("page");
  Int offset = evaluate(place.offset);
  Int part = linesPerPage == 1 ? 0 : offset / kTileElements;
  Int tag = ((page * linesPerPage + part) * owners + owner).named("tag");
  Int slot = (tag % from.slots).named("slot");
  Int line = (from.data + slot * lineBytes).named("line");
  Int held = kernel.callInt<LoadFromL1Op>(from.tags, slot).named("held");
  kernel.when(kernel.compare(CmpIPredicate::ne, held, tag), [&] {
    Int start = part * lineBytes;
    kernel.call<NocAsyncReadOp>(
        dispatch.getPageAddress(kernel, place.tensor, page, start), line,
        min(Int(pageBytes) - start, lineBytes));
    kernel.call<NocAsyncReadBarrierOp>();
    kernel.call<StoreToL1Op>(tag, from.tags, slot);
  });
  return line + (offset - part * kTileElements) * elementBytes;
}

Int TileReader::evaluate(AffineExpr expr) {
  return kernel.evaluate(expr, read.domain, dims, symbols);
}

void TileReader::readLookups(bool variesByRun) {
  unsigned runDim = read.domain.dims.size() - 2;
  for (auto [k, lookup] : llvm::enumerate(read.lookups)) {
    if (variesByRun != (lookup.place.page.isFunctionOfDim(runDim) ||
                        lookup.place.offset.isFunctionOfDim(runDim))) {
      continue;
    }
    Value entry =
        kernel.pointer(fetch(lookupCaches[k], lookup.place, 0, 1), 32, "entry");
    Int index = kernel.callInt<LoadFromL1Op>(entry, 0).named("raw_index");
    // An unsigned index that looks negative is a very large one.
    if (getLayout(lookup.place.tensor).format == DataType::UInt32) {
      index = {kernel, kernel.call<arith::SelectOp>(
                           kernel.compare(CmpIPredicate::slt, index, 0),
                           lookup.limit, index)};
    }
    symbols[k] = min(max(index, 0), lookup.limit).named("index");
  }
}

Value TileReader::testGuard(const TileRead::Piece &piece) {
  Value holds;
  for (auto [expr, isEquality] : piece.guard) {
    holds = kernel.both(holds, kernel.compare(isEquality ? CmpIPredicate::eq
                                                         : CmpIPredicate::sge,
                                              evaluate(expr), 0));
  }
  return holds;
}

void TileReader::selectPiece(function_ref<void(size_t)> body, size_t first) {
  Value holds = testGuard(read.pieces[first]);
  if (!holds) {
    return body(first);
  }
  if (writes) {
    return kernel.when(holds, [&] { body(first); });
  }
  kernel.when(
      holds, [&] { body(first); }, [&] { selectPiece(body, first + 1); });
}

void TileReader::transfer(Value remote, Int local, Int bytes) {
  if (writes) {
    kernel.call<NocAsyncWriteOp>(local, remote, bytes);
  } else {
    kernel.call<NocAsyncReadOp>(remote, local, bytes);
  }
}

void readRepeated(KernelBuilder &kernel, Value pattern, Int to, Int bytes) {
  kernel.loop("part", (bytes + (kPatternBytes - 1)) / kPatternBytes,
              [&](Int part) {
                Int done = part * kPatternBytes;
                kernel.call<NocAsyncReadOp>(pattern, to + done,
                                            min(bytes - done, kPatternBytes));
              });
}

Value getZeros(KernelBuilder &kernel) {
  Value zeros = kernel.once("zeros", [&] {
    return kernel.callNoc<GetNocAddrOp>(kernel.callInt<ZerosAddressOp>());
  });
  kernel.setName(zeros, "zeros");
  return zeros;
}

void TileReader::fill(TypedAttr value, Int to, Int elements) {
  int64_t elementBytes = getElementBytes(format);
  // The NoC brings a face's row sooner than the processor could store it.
  if (read.runLength % kFaceSide == 0 && getLaneBits(value) == 0) {
    readRepeated(kernel, getZeros(kernel), to, elements * elementBytes);
  } else if (value == read.getPatternFill()) {
    readRepeated(kernel, pattern, to, elements * elementBytes);
  } else {
    store(value, to, elements);
  }
}

void TileReader::store(TypedAttr value, Int to, Int elements) {
  uint32_t bits = getLaneBits(value);
  int64_t elementBytes = getElementBytes(format);
  if (elementBytes == 2) {
    if (auto number = dyn_cast<FloatAttr>(value)) {
      bits = number.getValue().bitcastToAPInt().getZExtValue();
    }
    bits *= 0x10001;
  }
  // Runs of two or more start on a word.
  unsigned width = read.runStep * elementBytes == 2 ? 16 : 32;
  Value words = kernel.pointer(to, width, "words");
  kernel.loop("word", (elements * elementBytes + (width / 8 - 1)) / (width / 8),
              [&](Int word) {
                kernel.call<StoreToL1Op>(width == 16 ? bits >> 16 : bits, words,
                                         word);
              });
}

void TileReader::readRun(size_t position, Int to, Int span) {
  const TileRead::Piece &piece = read.pieces[position];
  const TileRead::Place &place = piece.place;
  if (!place.tensor) {
    return fill(piece.fill, to, span * read.runLength);
  }
  int64_t elementBytes = getElementBytes(format);
  int64_t bytes = read.runLength * elementBytes;
  if (piece.aligned) {
    Int page = evaluate(place.page).named("page");
    Value from = dispatch.getPageAddress(kernel, place.tensor, page,
                                         evaluate(place.offset) * elementBytes);
    int64_t alignment =
        dispatch.target.getAlignment(getLayout(place.tensor).space);
    transfer(from, to, span * llvm::alignToPowerOf2(bytes, alignment));
    return;
  }
  bool byWords =
      elementBytes == 4 || (read.runStep > 1 && place.offset.isMultipleOf(2));
  unsigned width = byWords ? 32 : 16;
  Value from = kernel.pointer(
      fetch(cache, place, position, std::ssize(read.pieces)), width, "from");
  Value words = kernel.pointer(to, width, "words");
  kernel.loop("word", llvm::divideCeilSigned(bytes, width / 8), [&](Int word) {
    kernel.call<StoreToL1Op>(
        kernel.callInt<LoadFromL1Op>(from, word).named("bits"), words, word);
  });
}

Value TileReader::testChanged(ArrayRef<Int> tile) {
  size_t rank = tile.size();
  dims.assign(tile.begin(), tile.end());
  dims.append(2, 0);
  // A guard that is the same along a row or a run needs no loop over them.
  auto varies = [&](unsigned dim) {
    return llvm::any_of(read.lookups,
                        [&](const TileRead::Lookup &lookup) {
                          return lookup.place.page.isFunctionOfDim(dim) ||
                                 lookup.place.offset.isFunctionOfDim(dim);
                        }) ||
           llvm::any_of(read.pieces, [&](const TileRead::Piece &piece) {
             return llvm::any_of(piece.guard, [&](Constraint each) {
               return each.expr.isFunctionOfDim(dim);
             });
           });
  };
  Int runs = (countValid(read.cols, tile[rank - 1]) + (read.runStep - 1)) /
             read.runStep;
  return kernel.any(
      "row", varies(rank) ? countValid(read.rows, tile[rank - 2]) : 1,
      [&](Int row) {
        dims[rank] = row;
        readLookups(/*variesByRun=*/false);
        return kernel.any("run", varies(rank + 1) ? runs : 1, [&](Int run) {
          dims[rank + 1] = run;
          readLookups(/*variesByRun=*/true);
          Int changes = 0;
          for (const TileRead::Piece &piece :
               ArrayRef(read.pieces).drop_back()) {
            changes = {kernel, kernel.call<arith::SelectOp>(testGuard(piece), 1,
                                                            changes)};
          }
          return kernel.compare(CmpIPredicate::ne, changes, 0);
        });
      });
}

void TileReader::emit(ArrayRef<Int> tile, Int address) {
  size_t rank = tile.size();
  dims.assign(tile.begin(), tile.end());
  dims.append(2, 0);
  if (read.isWholeTile) {
    readLookups(/*variesByRun=*/false);
    selectPiece([&](size_t position) {
      const TileRead::Piece &piece = read.pieces[position];
      if (!piece.place.tensor) {
        return fill(piece.fill, address, kTileElements);
      }
      Int page = evaluate(piece.place.page).named("page");
      Value tensor = piece.place.tensor;
      forEachPart(kernel, format, writes ? kTileSide : read.rows, read.cols,
                  [&](Int offset, int64_t bytes) {
                    transfer(
                        dispatch.getPageAddress(kernel, tensor, page, offset),
                        address + offset, bytes);
                  });
    });
    return;
  }
  Int rows = countValid(read.rows, tile[rank - 2]).named("rows");
  Int cols = countValid(read.cols, tile[rank - 1]);
  Int runs = ((cols + (read.runStep - 1)) / read.runStep).named("runs");
  std::optional<RowSpans> spans = RowSpans::find(read);
  if (!spans) {
    return kernel.loop("row", rows,
                       [&](Int row) { readRows(row, 1, runs, address); });
  }
  if (int64_t length = spans->length) {
    Int count = (rows + (length - 1)) / length;
    return kernel.loop("span", count, [&](Int span) {
      Int row = (span * length).named("row");
      readRows(row, read.rows % length == 0 ? length : min(rows - row, length),
               runs, address);
    });
  }
  kernel.forEachSpan("row", rows, [&](Int row) {
    dims[rank] = row;
    Int more = (rows - 1 - row).named("more");
    for (auto [value, period, slope] : spans->ends) {
      Int phase = evaluate(value % period);
      Int room = slope > 0 ? Int(period - 1) - phase : phase;
      more = min(more, (room / std::abs(slope)).named("room")).named("more");
    }
    Int span = (more + 1).named("span");
    readRows(row, span, runs, address);
    return span;
  });
}

void TileReader::readRows(Int row, Int span, Int runs, Int address) {
  dims.end()[-2] = row;
  readLookups(/*variesByRun=*/false);
  kernel.loop("run", runs, [&](Int run) {
    dims.back() = run;
    readLookups(/*variesByRun=*/true);
    Int to = (address + getOffsetInTile(row, run * read.runStep) *
                            getElementBytes(format))
                 .named("to");
    selectPiece([&](size_t position) { readRun(position, to, span); });
  });
}

} // namespace mlir::tt
