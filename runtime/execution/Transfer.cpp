#include "runtime/execution/Transfer.h"

#include "runtime/binary/Layout.h"
#include "runtime/execution/BlockFloat.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace tilewright {
namespace {

/// Pages pass through a buffer that stays in the host's cache.
constexpr size_t kChunkBytes = 256 << 10;

enum class Direction { ToDevice, ToHost };

/// Rows go to and from tiles this many at a time, so that each cache line of a
/// face is touched once.
constexpr size_t kBandRows = 8;
using Band = std::array<std::byte *, kBandRows>;

/// Moves the band at `row` between its dense form and `count` adjacent tiles.
template <Direction direction, size_t kElementSize>
void moveBand(Band lines, std::byte *tiles, size_t row, size_t count,
              size_t tileStride) {
  constexpr size_t kHalf = kFaceSide * kElementSize;
  constexpr size_t kFace = kFaceSide * kHalf;
  tiles += row / kFaceSide * 2 * kFace + row % kFaceSide * kHalf;
  for (size_t i = 0; i < count; ++i, tiles += tileStride) {
    for (size_t r = 0; r < kBandRows; ++r) {
      std::byte *line = lines[r] + i * 2 * kHalf;
      std::byte *left = tiles + r * kHalf;
      if constexpr (direction == Direction::ToDevice) {
        std::memcpy(left, line, kHalf);
        std::memcpy(left + kFace, line + kHalf, kHalf);
      } else {
        std::memcpy(line, left, kHalf);
        std::memcpy(line + kHalf, left + kFace, kHalf);
      }
    }
  }
}

/// Copies a value a strip at a time. A strip is pages that lie side by side in
/// one shard, so each of its rows is a few runs of host elements.
template <Direction direction> class Transfer {
  static constexpr bool kToDevice = direction == Direction::ToDevice;
  using HostPointer =
      std::conditional_t<kToDevice, const std::byte *, std::byte *>;

public:
  Transfer(const fb::LayoutT &layout, const Shape &shape,
           const DeviceBuffer &buffer, ElementType hostType, HostPointer host)
      : shape(shape), layout(layout), buffer(buffer), grid(layout),
        rows(shape, layout.row_strides), cols(shape, layout.col_strides),
        hostType(hostType), hostSize(elementSize(hostType)), host(host),
        storedType(storageType(layout.format).value_or(ElementType::F32)),
        storedSize(elementSize(storedType)) {}

  Status run(Device &device, Padding padding, uint64_t &moved) {
    if (countElements(shape) == 0) {
      return {};
    }
    TW_TRY(checkSupported());
    size_t chunkPages = std::max<size_t>(kChunkBytes / buffer.pageSize, 1);
    DeviceBuffer target = buffer;
    if (padding == Padding::Any) {
      target.pageSize = countUsedBytes(device.chip().dram_alignment);
    }
    std::vector<std::byte> chunk;
    for (size_t first = 0; first < grid.count; first += chunkPages) {
      size_t end = std::min(first + chunkPages, grid.count);
      chunk.resize((end - first) * buffer.pageSize);
      std::span crossing =
          std::span(chunk).first((end - first) * target.pageSize);
      moved += crossing.size();
      if constexpr (!kToDevice) {
        TW_TRY(device.read(target, first, crossing));
      }
      for (size_t page = first; page < end;) {
        size_t count = std::min(end - page, grid.across - page % grid.across);
        std::byte *pages = &chunk[(page - first) * buffer.pageSize];
        TW_TRY(isBlockFloat(layout.format)
                   ? moveBlockFloats(page, count, pages)
                   : moveStrip(page, count, pages, buffer.pageSize));
        page += count;
      }
      if constexpr (kToDevice) {
        TW_TRY(device.write(target, first, crossing));
      }
    }
    return {};
  }

private:
  /// Of each page. A scalar or a few indices take only the start of their one
  /// tile, and they are all that a decode step exchanges with the host.
  uint32_t countUsedBytes(uint32_t alignment) const {
    if (grid.count != 1 || !layout.tiled || !storageType(layout.format)) {
      return buffer.pageSize;
    }
    size_t row = 0;
    size_t col = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      row += (shape[axis] - 1) * layout.row_strides[axis];
      col += (shape[axis] - 1) * layout.col_strides[axis];
    }
    size_t face = row / kFaceSide * 2 + col / kFaceSide;
    size_t last =
        (face * kFaceSide + row % kFaceSide) * kFaceSide + col % kFaceSide;
    return std::min<size_t>((last * storedSize / alignment + 1) * alignment,
                            buffer.pageSize);
  }

  Status checkSupported() const {
    if (!storageType(layout.format) && !isBlockFloat(layout.format)) {
      return makeError(ErrorKind::Unsupported, "the host cannot convert {}",
                       fb::EnumNameDataFormat(layout.format));
    }
    bool simple = rows.invertible() && cols.invertible();
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      simple &= shape[axis] == 1 || (layout.row_strides[axis] == 0) !=
                                        (layout.col_strides[axis] == 0);
    }
    return simple
               ? Status()
               : Status(ErrorKind::Unsupported,
                        "the host cannot follow a layout whose axes overlap");
  }

  Status moveBlockFloats(size_t page, size_t count, std::byte *pages) {
    floats.resize(count * kTileElements);
    auto tile = [&](size_t i) {
      return FloatTile(&floats[i * kTileElements], kTileElements);
    };
    for (size_t i = 0; !kToDevice && i < count; ++i) {
      decodeBlockFloats(layout.format, pages + i * buffer.pageSize, tile(i));
    }
    TW_TRY(moveStrip(page, count, reinterpret_cast<std::byte *>(floats.data()),
                     tile(0).size_bytes()));
    for (size_t i = 0; kToDevice && i < count; ++i) {
      if (!encodeBlockFloats(layout.format, tile(i),
                             pages + i * buffer.pageSize)) {
        return {ErrorKind::InvalidInput,
                "it holds an infinity or a NaN, which block floats cannot; "
                "compile with weight-dtype=keep"};
      }
    }
    return {};
  }

  Status moveStrip(size_t page, size_t count, std::byte *pages, size_t stride) {
    Window window = windowOf(layout, page, count);
    width = count * grid.width;
    if (std::pair span(window.col, window.cols); span != runsSpan) {
      cols.findRuns(span.first, span.second, runs);
      runsSpan = span;
    }
    auto offsetOf = [&](size_t row) -> std::optional<size_t> {
      std::optional<AxisMap::Run> run;
      if (row < window.rows) {
        run = rows.runAt(window.row + row);
      }
      return run ? std::optional(run->offset) : std::nullopt;
    };
    if (!layout.tiled) {
      return movePaddedRow(offsetOf(0), pages);
    }
    for (size_t row = 0; row < (kToDevice ? grid.height : window.rows);
         row += kBandRows) {
      std::array<std::optional<size_t>, kBandRows> offsets;
      for (size_t r = 0; r < kBandRows; ++r) {
        offsets[r] = offsetOf(row + r);
      }
      TW_TRY(moveTiledRows(offsets, [&](const Band &lines) {
        auto move = storedSize == 4   ? moveBand<direction, 4>
                    : storedSize == 2 ? moveBand<direction, 2>
                                      : moveBand<direction, 1>;
        move(lines, pages, row, count, stride);
      }));
    }
    return {};
  }

  /// Rows pass through `staged`, unless the host holds them as they are stored.
  template <typename MoveFaces>
  Status moveTiledRows(std::span<const std::optional<size_t>> offsets,
                       MoveFaces moveFaces) {
    const bool asStored =
        hostType == storedType && isUnpadded() && runs[0].step == 1;
    staged.resize(kBandRows * width * storedSize);
    Band lines;
    for (size_t r = 0; r < kBandRows; ++r) {
      lines[r] = asStored && offsets[r]
                     ? const_cast<std::byte *>(host) +
                           (*offsets[r] + runs[0].offset) * hostSize
                     : &staged[r * width * storedSize];
    }
    if constexpr (!kToDevice) {
      moveFaces(lines);
    }
    for (size_t r = 0; r < kBandRows; ++r) {
      if (!asStored || !offsets[r]) {
        TW_TRY(movePaddedRow(offsets[r], lines[r]));
      }
    }
    if constexpr (kToDevice) {
      moveFaces(lines);
    }
    return {};
  }

  bool isUnpadded() const { return runs.size() == 1 && runs[0].count == width; }

  /// A row with no offset is all padding, which the device gets as zeros.
  Status movePaddedRow(std::optional<size_t> offset, std::byte *dense) {
    if (kToDevice && !(offset && isUnpadded())) {
      std::fill_n(dense, width * storedSize, std::byte{0});
    }
    return offset ? moveRow(*offset, dense) : Status();
  }

  Status moveRow(size_t rowOffset, std::byte *dense) {
    for (const AxisMap::Run &run : runs) {
      size_t piece = run.step == 1 ? run.count : 1;
      for (size_t i = 0; i < run.count; i += piece) {
        size_t offset = rowOffset + run.offset + i * run.step;
        std::byte *stored = dense + (run.position + i) * storedSize;
        if constexpr (!kToDevice) {
          convertElements(storedType, stored, hostType,
                          host + offset * hostSize, piece, Overflow::Wrap);
        } else if (std::optional<size_t> misfit = convertElements(
                       hostType, host + offset * hostSize, storedType, stored,
                       piece, Overflow::Fail)) {
          return overflowAt(offset + *misfit);
        }
      }
    }
    return {};
  }

  Status overflowAt(size_t offset) const {
    return makeError(
        ErrorKind::InvalidInput,
        "element {} is {}, which overflows: its layout stores {} as {}",
        formatIndex(shape, offset),
        formatElement(hostType, host + offset * hostSize),
        elementName(hostType), elementName(storedType));
  }

  const Shape &shape;
  const fb::LayoutT &layout;
  const DeviceBuffer &buffer;
  PageGrid grid;
  AxisMap rows;
  AxisMap cols;
  ElementType hostType;
  size_t hostSize;
  HostPointer host;
  ElementType storedType;
  size_t storedSize;

  /// The runs of the last strip's columns, which the next often shares.
  std::vector<AxisMap::Run> runs;
  std::pair<size_t, size_t> runsSpan;
  /// The elements in a row of the strip, with its padding.
  size_t width = 0;
  std::vector<std::byte> staged;
  std::vector<float> floats;
};

} // namespace

Status writeToDevice(Device &device, const DeviceBuffer &buffer,
                     const fb::LayoutT &layout, const Tensor &tensor,
                     Padding padding, uint64_t &moved) {
  return Transfer<Direction::ToDevice>(layout, tensor.shape(), buffer,
                                       tensor.type(), tensor.bytes().data())
      .run(device, padding, moved);
}

Result<Tensor> readFromDevice(Device &device, const DeviceBuffer &buffer,
                              const fb::LayoutT &layout, ElementType type,
                              const Shape &shape, uint64_t &moved) {
  return Tensor::create(type, shape, [&](std::span<std::byte> host) {
    return Transfer<Direction::ToHost>(layout, shape, buffer, type, host.data())
        .run(device, Padding::Any, moved);
  });
}

} // namespace tilewright
