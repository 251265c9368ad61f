#include "runtime/core/Transfer.h"

#include "runtime/core/BlockFloat.h"
#include "runtime/core/Layout.h"

#include <algorithm>
#include <cstring>

namespace tilewright {
namespace {

/// Pages pass through a buffer that stays in the host's cache.
constexpr size_t kChunkBytes = 256 << 10;

enum class Direction { ToDevice, ToHost };

/// Moves one row between its dense form and the faces of adjacent tiles.
template <Direction direction, size_t kElementSize>
void moveTileRow(std::byte *line, std::byte *tiles, size_t row, size_t count,
                 size_t tileStride) {
  constexpr size_t kHalf = kFaceSide * kElementSize;
  constexpr size_t kFace = kFaceSide * kHalf;
  tiles += row / kFaceSide * 2 * kFace + row % kFaceSide * kHalf;
  for (size_t i = 0; i < count; ++i, tiles += tileStride, line += 2 * kHalf) {
    if constexpr (direction == Direction::ToDevice) {
      std::memcpy(tiles, line, kHalf);
      std::memcpy(tiles + kFace, line + kHalf, kHalf);
    } else {
      std::memcpy(line, tiles, kHalf);
      std::memcpy(line + kHalf, tiles + kFace, kHalf);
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
  Transfer(const fb::ValueT &value, const DeviceBuffer &buffer,
           ElementType hostType, HostPointer host)
      : shape(value.shape), layout(*value.layout), buffer(buffer), grid(layout),
        rows(shape, layout.row_strides), cols(shape, layout.col_strides),
        hostType(hostType), hostSize(elementSize(hostType)), host(host),
        storedType(storageType(layout.format).value_or(ElementType::F32)),
        storedSize(elementSize(storedType)) {}

  Status run(Device &device) {
    if (countElements(shape) == 0) {
      return {};
    }
    TW_TRY(checkSupported());
    size_t chunkPages = std::max<size_t>(kChunkBytes / buffer.pageSize, 1);
    std::vector<std::byte> chunk;
    for (size_t first = 0; first < grid.count; first += chunkPages) {
      size_t end = std::min(first + chunkPages, grid.count);
      chunk.resize((end - first) * buffer.pageSize);
      if constexpr (!kToDevice) {
        TW_TRY(device.read(buffer, first, chunk));
      }
      for (size_t page = first; page < end;) {
        size_t count = std::min(end - page, grid.across - page % grid.across);
        std::byte *pages = &chunk[(page - first) * buffer.pageSize];
        TW_TRY(layout.format == fb::DataFormat::Bfp8_b
                   ? moveBlockFloats(page, count, pages)
                   : moveStrip(page, count, pages, buffer.pageSize));
        page += count;
      }
      if constexpr (kToDevice) {
        TW_TRY(device.write(buffer, first, chunk));
      }
    }
    return {};
  }

private:
  Status checkSupported() const {
    if (!storageType(layout.format) &&
        layout.format != fb::DataFormat::Bfp8_b) {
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
      decodeBfp8(pages + i * buffer.pageSize, tile(i));
    }
    TW_TRY(moveStrip(page, count, reinterpret_cast<std::byte *>(floats.data()),
                     tile(0).size_bytes()));
    for (size_t i = 0; kToDevice && i < count; ++i) {
      if (!encodeBfp8(tile(i), pages + i * buffer.pageSize)) {
        return {ErrorKind::InvalidInput,
                "it holds an infinity or a NaN, which block floats cannot; "
                "compile with weight-dtype=keep"};
      }
    }
    return {};
  }

  Status moveStrip(size_t page, size_t count, std::byte *pages, size_t stride) {
    Window window = windowOf(layout, page, count);
    size_t width = count * grid.width;
    if (std::pair span(window.col, window.cols); span != runsSpan) {
      cols.findRuns(span.first, span.second, runs);
      runsSpan = span;
    }
    line.resize(layout.tiled ? width * storedSize : 0);
    std::byte *dense = layout.tiled ? line.data() : pages;
    for (size_t row = 0; row < grid.height; ++row) {
      std::optional<AxisMap::Run> start;
      if (row < window.rows) {
        start = rows.runAt(window.row + row);
      }
      if constexpr (kToDevice) {
        if (!start || runs.size() != 1 || runs[0].count != width) {
          std::fill_n(dense, width * storedSize, std::byte{0});
        }
        if (start) {
          TW_TRY(moveRow(start->offset, dense));
        }
        moveFaces(pages, row, count, stride);
      } else if (start) {
        moveFaces(pages, row, count, stride);
        TW_TRY(moveRow(start->offset, dense));
      }
    }
    return {};
  }

  void moveFaces(std::byte *tiles, size_t row, size_t count, size_t stride) {
    if (layout.tiled) {
      auto move = storedSize == 4   ? moveTileRow<direction, 4>
                  : storedSize == 2 ? moveTileRow<direction, 2>
                                    : moveTileRow<direction, 1>;
      move(line.data(), tiles, row, count, stride);
    }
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
    return makeError(ErrorKind::InvalidInput,
                     "element {} is {}, which overflows: the device computes "
                     "{} as {}; run its ops on the CPU, with hoist-ops or "
                     "cpu-fallback=all",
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
  std::vector<std::byte> line;
  std::vector<float> floats;
};

} // namespace

Status writeToDevice(Device &device, const DeviceBuffer &buffer,
                     const fb::ValueT &value, const Tensor &tensor) {
  return Transfer<Direction::ToDevice>(value, buffer, tensor.type(),
                                       tensor.bytes().data())
      .run(device);
}

Result<Tensor> readFromDevice(Device &device, const DeviceBuffer &buffer,
                              const fb::ValueT &value, ElementType type,
                              const Shape &shape) {
  return Tensor::create(type, shape, [&](std::span<std::byte> host) {
    return Transfer<Direction::ToHost>(value, buffer, type, host.data())
        .run(device);
  });
}

} // namespace tilewright
