#include "runtime/execution/Transfer.h"
#include "test/runtime/Support.h"

#include <cmath>
#include <cstring>
#include <numeric>

namespace tilewright::test {
namespace {

struct Placement {
  Shape shape;
  std::vector<uint64_t> rowStrides;
  std::vector<uint64_t> colStrides;
  uint32_t gridRows;
  uint32_t gridCols;
  uint64_t shardRows;
  uint64_t shardCols;
};

struct Stored {
  Stored(const Placement &placement, bool tiled, fb::DataFormat format) {
    value.shape = placement.shape;
    value.layout =
        std::make_unique<fb::LayoutT>(fb::LayoutT{{},
                                                  format,
                                                  tiled,
                                                  placement.rowStrides,
                                                  placement.colStrides,
                                                  placement.gridRows,
                                                  placement.gridCols,
                                                  placement.shardRows,
                                                  placement.shardCols});
    down = tiled ? (placement.shardRows + 31) / 32 : placement.shardRows;
    across = tiled ? (placement.shardCols + 31) / 32 : 1;
    buffer.pageSize = tiled ? 4096 : (placement.shardCols + 7) / 8 * 32;
    buffer.pageCount = down * across * placement.gridRows * placement.gridCols;
  }
  Stored(int64_t length, fb::DataFormat format)
      : Stored({{length}, {0}, {1}, 1, 1, 1, 32}, true, format) {}

  Status write(const Tensor &tensor) {
    return writeToDevice(device, buffer, *value.layout, tensor, Padding::Zeros,
                         moved);
  }
  Tensor read(ElementType type) {
    return *readFromDevice(device, buffer, *value.layout, type, value.shape,
                           moved);
  }
  template <typename T> T at(size_t byte) {
    T result;
    std::memcpy(&result, &device.memory[0].at(byte), sizeof result);
    return result;
  }

  /// Where the schema says that a four-byte element lies.
  size_t offsetOf(size_t position) const {
    const fb::LayoutT &layout = *value.layout;
    size_t row = 0, col = 0;
    for (size_t axis = value.shape.size(); axis-- > 0;
         position /= value.shape[axis]) {
      row += position % value.shape[axis] * layout.row_strides[axis];
      col += position % value.shape[axis] * layout.col_strides[axis];
    }
    size_t shard =
        row / layout.shard_rows * layout.grid_cols + col / layout.shard_cols;
    row %= layout.shard_rows;
    col %= layout.shard_cols;
    if (!layout.tiled) {
      return (shard * down + row) * buffer.pageSize + 4 * col;
    }
    size_t page = (shard * down + row / 32) * across + col / 32;
    size_t face = row % 32 / 16 * 2 + col % 32 / 16;
    return page * 4096 + 4 * (256 * face + 16 * (row % 16) + col % 16);
  }

  MemoryDevice device;
  fb::ValueT value;
  DeviceBuffer buffer;
  size_t down, across;
  uint64_t moved = 0;
};

template <typename T> std::vector<T> valuesOf(const Tensor &tensor) {
  return {tensor.elements<T>().begin(), tensor.elements<T>().end()};
}

TEST(Transfer, PutsEachElementWhereTheSchemaSays) {
  const Placement placements[] = {
      {{}, {}, {}, 1, 1, 1, 1},
      {{33}, {0}, {1}, 1, 1, 1, 33},
      {{3, 33, 31}, {64, 1, 0}, {0, 0, 1}, 1, 1, 192, 31}, // Padded batches.
      {{2, 5, 70}, {5, 1, 0}, {0, 0, 1}, 3, 2, 4, 40},     // Ragged shards.
      {{40, 50}, {0, 1}, {1, 0}, 1, 1, 50, 40},            // Transposed.
      {{4, 3, 20}, {1, 0, 0}, {0, 32, 1}, 1, 1, 4, 96},    // Gaps in a row.
      {{40, 3000}, {1, 0}, {0, 1}, 1, 1, 40, 3000},        // Several chunks.
  };
  for (const Placement &placement : placements) {
    for (bool tiled : {false, true}) {
      SCOPED_TRACE(formatType(ElementType::I32, placement.shape));
      Stored stored(placement, tiled, fb::DataFormat::Int32);
      std::vector<int32_t> values(*countElements(placement.shape));
      std::iota(values.begin(), values.end(), 1 << 24);
      ASSERT_TRUE(
          stored.write(tensorOf(ElementType::I32, placement.shape, values))
              .ok());
      for (size_t i = 0; i < values.size(); ++i) {
        ASSERT_EQ(stored.at<int32_t>(stored.offsetOf(i)), values[i]) << tiled;
      }
      EXPECT_EQ(valuesOf<int32_t>(stored.read(ElementType::I32)), values);
    }
  }
}

TEST(Transfer, ReadsALoneTileOnlyAsFarAsItsLastElement) {
  for (auto [length, bytes] :
       {std::pair(1, 32U), {8, 32U}, {9, 64U}, {17, 1056U}}) {
    Stored stored(length, fb::DataFormat::Int32);
    std::vector<int32_t> values(length);
    std::iota(values.begin(), values.end(), 1);
    ASSERT_TRUE(
        stored.write(tensorOf(ElementType::I32, {length}, values)).ok());
    EXPECT_EQ(valuesOf<int32_t>(stored.read(ElementType::I32)), values);
    EXPECT_EQ(stored.moved, 4096 + bytes);
  }
}

TEST(Transfer, RefusesOverlappingAxes) {
  Stored stored({{2, 2}, {1, 1}, {0, 0}, 1, 1, 3, 1}, true,
                fb::DataFormat::Int32);
  EXPECT_TRUE(failsWith(
      stored.write(tensorOf<int>(ElementType::I32, {2, 2}, {1, 2, 3, 4})),
      "axes overlap"));
}

TEST(Transfer, NamesAnIntegerThatOverflows) {
  Stored stored(2, fb::DataFormat::Int32);
  std::vector<int64_t> values = {INT32_MIN, INT32_MAX};
  ASSERT_TRUE(stored.write(tensorOf(ElementType::I64, {2}, values)).ok());
  EXPECT_EQ(valuesOf<int64_t>(stored.read(ElementType::I64)), values);
  ++values[1];
  EXPECT_TRUE(failsWith(stored.write(tensorOf(ElementType::I64, {2}, values)),
                        "element [1] is 2147483648, which overflows"));
}

TEST(Transfer, InfinityAndRoundingAreNoOverflow) {
  Stored stored(3, fb::DataFormat::Float32);
  std::vector<double> values = {-HUGE_VAL, 0.1, 1e-300};
  ASSERT_TRUE(stored.write(tensorOf(ElementType::F64, {3}, values)).ok());
  EXPECT_EQ(valuesOf<double>(stored.read(ElementType::F64)),
            (std::vector<double>{-HUGE_VAL, 0.1F, 0}));
  values[2] = 1e39;
  EXPECT_TRUE(failsWith(stored.write(tensorOf(ElementType::F64, {3}, values)),
                        "stores f64 as f32"));
}

TEST(Transfer, NarrowIntegersWrapOnTheWayBack) {
  Stored stored(3, fb::DataFormat::Int32);
  ASSERT_TRUE(
      stored.write(tensorOf<int>(ElementType::I32, {3}, {200, 256, 0})).ok());
  EXPECT_EQ(valuesOf<int8_t>(stored.read(ElementType::I8)),
            (std::vector<int8_t>{-56, 0, 0}));
  EXPECT_EQ(valuesOf<uint8_t>(stored.read(ElementType::Bool)),
            (std::vector<uint8_t>{1, 1, 0}));
}

TEST(Transfer, RoundsToBFloat16Once) {
  Stored stored(3, fb::DataFormat::Float16_b);
  // Two ties, and a value that rounding to f32 first would make a tie.
  std::vector values = {1 + 0x1p-8, 1 + 0x3p-8, 1 + 0x1p-8 + 0x1p-40};
  ASSERT_TRUE(stored.write(tensorOf(ElementType::F64, {3}, values)).ok());
  EXPECT_EQ(valuesOf<uint16_t>(stored.read(ElementType::BF16)),
            (std::vector<uint16_t>{0x3f80, 0x3f82, 0x3f81}));
}

TEST(Transfer, BlockFloatsShareAnExponent) {
  Stored stored(17, fb::DataFormat::Bfp8_b);
  std::vector<float> values = {4, -1, 0x3p-5, -0x1p-6, 7.99};
  values.resize(17, 0.5);
  ASSERT_TRUE(stored.write(tensorOf(ElementType::F32, {17}, values)).ok());
  EXPECT_EQ(stored.at<uint8_t>(0), 129);
  EXPECT_EQ(stored.at<uint8_t>(16), 126);
  EXPECT_EQ(stored.at<uint32_t>(64), 0x00029040U);
  std::vector<float> rounded = {4, -1, 0x1p-3, 0, 127.0 / 16};
  rounded.resize(17, 0.5);
  EXPECT_EQ(valuesOf<float>(stored.read(ElementType::F32)), rounded);
  values[0] = INFINITY;
  EXPECT_TRUE(failsWith(stored.write(tensorOf(ElementType::F32, {17}, values)),
                        "weight-dtype=keep"));
}

} // namespace
} // namespace tilewright::test
