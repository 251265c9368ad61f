// What a #tt.metal_layout means in pages and bytes.
#pragma once

#include "compiler/Dialect/TT/Target.h"

#include <array>

namespace mlir::tt {

/// The format in which the device keeps a tile or scalar type. 64-bit types
/// are narrowed to 32 bits, and i1 is a 32-bit 0 or 1.
std::optional<DataType> getStoredType(Type elementType);

/// How DST holds a scalar type, if it can. 64-bit types are as in memory.
std::optional<LaneType> getLaneType(Type elementType);
/// The same for a tensor that the device supports.
LaneType getLaneType(Value tensor);
Type getScalarType(MLIRContext *context, LaneType type);
inline bool isFloat(LaneType type) { return type <= LaneType::BF16; }

/// The bits of a scalar in DST, where a bf16 is the f32 of the same value.
uint32_t getLaneBits(TypedAttr scalar);

bool isBlockFloat(DataType type);
int64_t getTileBytes(DataType type);

/// The size of one element of a type that is not a block float.
int64_t getElementBytes(DataType type);

inline int64_t countTiles(int64_t elements) {
  return llvm::divideCeilSigned(elements, kTileSide);
}

/// `shape`, of two dimensions or more, with the last two counted in tiles.
SmallVector<int64_t> getTileGrid(ArrayRef<int64_t> shape);

/// Each dimension's factor in one result of a map, if that result is linear.
std::optional<SmallVector<int64_t>> getStrides(AffineMap map, unsigned result);

/// `shape` with leading ones added, so that it has a row and a column axis.
SmallVector<int64_t> atLeast2D(ArrayRef<int64_t> shape);

/// Whether a type is a tensor in DRAM or L1.
bool isOnDevice(Type type);

/// `type` in the compiler's own layout: interleaved tiles over the last two
/// axes. `format` replaces the element type's usual one, and `run` is the
/// layout's.
RankedTensorType getTiledType(RankedTensorType type,
                              MemorySpace space = MemorySpace::DRAM,
                              std::optional<DataType> format = std::nullopt,
                              int64_t run = 0);

/// Whether a type is laid out as getTiledType would. One with no layout yet is.
bool hasTiledLayout(RankedTensorType type);

/// In the arrays, index 0 is for rows and index 1 for columns.
struct DeviceLayout {
  DeviceLayout(ArrayRef<int64_t> shape, MetalLayoutAttr attr);
  /// A type that is not on the device yet gets the compiler's own layout.
  explicit DeviceLayout(RankedTensorType type);

  /// The dimensions longer than 1 that move along an axis, innermost first.
  SmallVector<unsigned> getDimsByStride(unsigned axis) const;

  int64_t getPagesPerShard() const;
  int64_t getPageCount() const {
    return grid[0] * grid[1] * getPagesPerShard();
  }
  int64_t getPageBytes(const Target &target) const;
  /// What the tensor takes of each DRAM bank, or of each core's L1.
  int64_t getBankBytes(const Target &target) const;

  SmallVector<int64_t> shape;
  std::array<SmallVector<int64_t>, 2> strides;
  std::array<int64_t, 2> grid;
  /// In elements.
  std::array<int64_t, 2> shard;
  DataType format;
  MemorySpace space;
  OOBVal padding;
  bool tiled;
  bool sharded;
  /// If not 0, each core in turn has so many of the pages.
  int64_t run;
};

} // namespace mlir::tt
