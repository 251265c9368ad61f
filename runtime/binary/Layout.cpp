#include "runtime/binary/Layout.h"

#include <algorithm>

namespace tilewright {
namespace {

size_t tileBytes(fb::DataFormat format) {
  constexpr size_t kExponents = kTileElements / kFaceSide;
  switch (format) {
  case fb::DataFormat::Bfp8:
  case fb::DataFormat::Bfp8_b:
    return kExponents + kTileElements;
  case fb::DataFormat::Bfp4:
  case fb::DataFormat::Bfp4_b:
    return kExponents + kTileElements / 2;
  case fb::DataFormat::Bfp2:
  case fb::DataFormat::Bfp2_b:
    return kExponents + kTileElements / 4;
  default:
    return kTileElements * elementSize(*storageType(format));
  }
}

/// Whether every index lands on one of `size` rows, or columns.
bool staysWithin(const Shape &shape, const std::vector<uint64_t> &strides,
                 size_t size) {
  unsigned __int128 last = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    last += static_cast<unsigned __int128>(shape[axis] - 1) * strides[axis];
  }
  return last < size;
}

} // namespace

std::optional<ElementType> storageType(fb::DataFormat format) {
  switch (format) {
  case fb::DataFormat::Float32:
    return ElementType::F32;
  case fb::DataFormat::Float16:
    return ElementType::F16;
  case fb::DataFormat::Float16_b:
    return ElementType::BF16;
  case fb::DataFormat::Int32:
    return ElementType::I32;
  case fb::DataFormat::UInt32:
    return ElementType::U32;
  case fb::DataFormat::UInt16:
    return ElementType::U16;
  case fb::DataFormat::UInt8:
    return ElementType::U8;
  default:
    return std::nullopt;
  }
}

AxisMap::AxisMap(const Shape &shape, const std::vector<uint64_t> &strides) {
  size_t hostStride = 1;
  for (size_t axis = shape.size(); axis-- > 0; hostStride *= shape[axis]) {
    size_t extent = shape[axis];
    if (extent < 2 || strides[axis] == 0) {
      continue;
    }
    // An axis that carries on from the last, on both sides, lengthens its runs.
    Axis *last = axes.empty() ? nullptr : &axes.back();
    if (last && strides[axis] == last->stride * last->extent &&
        hostStride == last->hostStride * last->extent) {
      last->extent *= extent;
    } else {
      axes.push_back({strides[axis], extent, hostStride});
    }
  }
  std::ranges::sort(axes, std::greater(), &Axis::stride);
}

bool AxisMap::invertible() const {
  size_t last = 0;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    if (axis->stride <= last) {
      return false;
    }
    last += (axis->extent - 1) * axis->stride;
  }
  return true;
}

std::optional<AxisMap::Run> AxisMap::runAt(size_t position) const {
  Run run = {position, 1, 0, 1};
  for (const Axis &axis : axes) {
    size_t index = position / axis.stride;
    if (index >= axis.extent) {
      return std::nullopt;
    }
    position %= axis.stride;
    run.offset += index * axis.hostStride;
    if (axis.stride == 1) {
      run.count = axis.extent - index;
      run.step = axis.hostStride;
    }
  }
  return position == 0 ? std::optional(run) : std::nullopt;
}

void AxisMap::findRuns(size_t first, size_t count,
                       std::vector<Run> &runs) const {
  runs.clear();
  for (size_t position = 0; position < count;) {
    std::optional<Run> run = runAt(first + position);
    if (!run) {
      ++position;
      continue;
    }
    runs.push_back({position, std::min(run->count, count - position),
                    run->offset, run->step});
    position += runs.back().count;
  }
}

PageGrid::PageGrid(const fb::LayoutT &layout)
    : height(layout.tiled ? kTileSide : 1),
      width(layout.tiled ? kTileSide : layout.shard_cols),
      down((layout.shard_rows + height - 1) / height),
      across(width ? (layout.shard_cols + width - 1) / width : 0),
      count(down * across * layout.grid_rows * layout.grid_cols),
      bytes(layout.tiled ? tileBytes(layout.format)
                         : width * elementSize(*storageType(layout.format))) {}

Window windowOf(const fb::LayoutT &layout, size_t page, size_t count) {
  PageGrid grid(layout);
  size_t shard = page / (grid.down * grid.across);
  size_t top = page / grid.across % grid.down * grid.height;
  size_t left = page % grid.across * grid.width;
  return {shard / layout.grid_cols * layout.shard_rows + top,
          shard % layout.grid_cols * layout.shard_cols + left,
          std::min(grid.height, layout.shard_rows - top),
          std::min(count * grid.width, layout.shard_cols - left)};
}

std::optional<size_t> findElementIn(const fb::ValueT &value, size_t page) {
  const fb::LayoutT &layout = *value.layout;
  if (page >= PageGrid(layout).count || countElements(value.shape) == 0) {
    return std::nullopt;
  }
  Window window = windowOf(layout, page, 1);
  std::vector<AxisMap::Run> rows, cols;
  AxisMap(value.shape, layout.row_strides)
      .findRuns(window.row, window.rows, rows);
  AxisMap(value.shape, layout.col_strides)
      .findRuns(window.col, window.cols, cols);
  if (rows.empty() || cols.empty()) {
    return std::nullopt;
  }
  return rows[0].offset + cols[0].offset;
}

uint64_t bytesPerBank(const fb::BufferT &buffer, const fb::ChipDescT &chip) {
  uint64_t banks = chip.dram_banks;
  if (buffer.memory_space == fb::MemorySpace::L1) {
    banks = buffer.shard_grid_rows
                ? buffer.shard_grid_rows * buffer.shard_grid_cols
                : chip.grid_rows * chip.grid_cols;
  }
  return (buffer.page_count + banks - 1) / banks * buffer.page_size;
}

std::string checkLayout(const fb::LayoutT &layout, const Shape &shape,
                        const fb::BufferT &buffer) {
  if (layout.format > fb::DataFormat::MAX ||
      (!layout.tiled && !storageType(layout.format))) {
    return "its data format is unknown, or needs tiles";
  }
  if (layout.row_strides.size() != shape.size() ||
      layout.col_strides.size() != shape.size()) {
    return "its strides do not match its rank";
  }
  if (!countElements({layout.grid_rows, static_cast<int64_t>(layout.shard_rows),
                      layout.grid_cols,
                      static_cast<int64_t>(layout.shard_cols)})) {
    return "its shards are too large";
  }
  if (countElements(shape) != 0 &&
      (!staysWithin(shape, layout.row_strides,
                    layout.grid_rows * layout.shard_rows) ||
       !staysWithin(shape, layout.col_strides,
                    layout.grid_cols * layout.shard_cols))) {
    return "its elements lie outside its shards";
  }
  PageGrid pages(layout);
  if (pages.count > buffer.page_count || pages.bytes > buffer.page_size) {
    return fmt::format(
        "it needs {} pages of {} bytes, but its buffer has {} of {}",
        pages.count, pages.bytes, buffer.page_count, buffer.page_size);
  }
  return "";
}

} // namespace tilewright
