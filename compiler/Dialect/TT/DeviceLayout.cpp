#include "compiler/Dialect/TT/DeviceLayout.h"

#include "mlir/IR/AffineExprVisitor.h"

namespace mlir::tt {

std::optional<DataType> getStoredType(Type type) {
  if (auto tile = dyn_cast<TileType>(type)) {
    return tile.getDataType();
  }
  if (type.isF32() || type.isF64()) {
    return DataType::Float32;
  }
  if (type.isBF16()) {
    return DataType::BFloat16;
  }
  if (type.isF16()) {
    return DataType::Float16;
  }
  if (type.isUnsignedInteger(16)) {
    return DataType::UInt16;
  }
  if (type.isInteger()) {
    return type.isUnsignedInteger() ? DataType::UInt32 : DataType::Int32;
  }
  return std::nullopt;
}

std::optional<LaneType> getLaneType(Type type) {
  if (type.isF32() || type.isF64()) {
    return LaneType::F32;
  }
  if (type.isBF16()) {
    return LaneType::BF16;
  }
  if (type.isInteger(1)) {
    return LaneType::Bool;
  }
  if (type.isInteger(32) || type.isInteger(64)) {
    return type.isUnsignedInteger() ? LaneType::U32 : LaneType::I32;
  }
  return std::nullopt;
}

LaneType getLaneType(Value tensor) {
  return *getLaneType(cast<ShapedType>(tensor.getType()).getElementType());
}

Type getScalarType(MLIRContext *context, LaneType type) {
  Builder builder(context);
  const std::array<Type, getMaxEnumValForLaneType() + 1> types = {
      builder.getF32Type(), builder.getBF16Type(), builder.getI32Type(),
      builder.getIntegerType(32, /*isSigned=*/false), builder.getI1Type()};
  return types[static_cast<size_t>(type)];
}

uint32_t getLaneBits(TypedAttr scalar) {
  if (auto number = dyn_cast<FloatAttr>(scalar)) {
    return llvm::bit_cast<uint32_t>(
        static_cast<float>(number.getValueAsDouble()));
  }
  return cast<IntegerAttr>(scalar).getValue().getZExtValue();
}

bool isBlockFloat(DataType type) {
  return type >= DataType::Bfp8 && type <= DataType::Bfp2B;
}

int64_t getTileBytes(DataType type) {
  // In the order of DataType. A block float adds an exponent to each face row.
  constexpr std::array<int64_t, getMaxEnumValForDataType() + 1> kBytes = {
      4096, 2048, 2048, 1088, 1088, 576, 576, 320, 320, 4096, 4096, 2048, 1024};
  return kBytes[static_cast<size_t>(type)];
}

int64_t getElementBytes(DataType type) {
  return getTileBytes(type) / (kTileSide * kTileSide);
}

SmallVector<int64_t> getTileGrid(ArrayRef<int64_t> shape) {
  SmallVector<int64_t> grid(shape);
  for (int64_t &size : MutableArrayRef(grid).take_back(2)) {
    size = countTiles(size);
  }
  return grid;
}

std::optional<SmallVector<int64_t>> getStrides(AffineMap map, unsigned result) {
  if (map.getNumSymbols() != 0 || !map.getResult(result).isPureAffine()) {
    return std::nullopt;
  }
  SimpleAffineExprFlattener flattener(map.getNumDims(), 0);
  if (failed(flattener.walkPostOrder(map.getResult(result))) ||
      flattener.numLocals != 0) {
    return std::nullopt;
  }
  ArrayRef<int64_t> factors = flattener.operandExprStack.back();
  if (factors.back() != 0 || *llvm::min_element(factors) < 0) {
    return std::nullopt;
  }
  return SmallVector<int64_t>(factors.drop_back());
}

SmallVector<int64_t> atLeast2D(ArrayRef<int64_t> shape) {
  SmallVector<int64_t> result(std::max<int64_t>(0, 2 - std::ssize(shape)), 1);
  llvm::append_range(result, shape);
  return result;
}

bool isOnDevice(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  auto layout = tensor
                    ? dyn_cast_if_present<MetalLayoutAttr>(tensor.getEncoding())
                    : nullptr;
  return layout && layout.getMemorySpace() >= MemorySpace::DRAM;
}

RankedTensorType getTiledType(RankedTensorType type, MemorySpace space,
                              std::optional<DataType> format, int64_t run) {
  MLIRContext *context = type.getContext();
  int64_t rank = type.getRank();
  AffineExpr row = getAffineConstantExpr(0, context);
  AffineExpr col = rank ? getAffineDimExpr(rank - 1, context) : row;
  int64_t rows = 1;
  for (int64_t dim = rank - 2; dim >= 0; --dim) {
    row = getAffineDimExpr(dim, context) * rows + row;
    // Each matrix of a batch starts on a new tile.
    rows = countTiles(rows * type.getDimSize(dim)) * kTileSide;
  }
  auto tile = TileType::get(
      context, format ? *format : *getStoredType(type.getElementType()));
  auto shard = MemRefType::get(
      {countTiles(rows), countTiles(rank ? type.getShape().back() : 1)}, tile,
      AffineMap(), MemorySpaceAttr::get(context, space));
  return type.cloneWithEncoding(MetalLayoutAttr::get(
      context, AffineMap::get(rank, 0, {row, col}, context), OOBVal::Undef,
      GridAttr::get(context, {1, 1}), shard, MemoryLayout::Interleaved, run));
}

bool hasTiledLayout(RankedTensorType type) {
  DeviceLayout layout(type);
  return !isOnDevice(type) ||
         type == getTiledType(type, layout.space, layout.format, layout.run);
}

DeviceLayout::DeviceLayout(ArrayRef<int64_t> shape, MetalLayoutAttr attr)
    : shape(shape), strides{*getStrides(attr.getLinear(), 0),
                            *getStrides(attr.getLinear(), 1)},
      grid{attr.getGrid().getRows(), attr.getGrid().getCols()},
      shard{attr.getMemref().getDimSize(0), attr.getMemref().getDimSize(1)},
      format(*getStoredType(attr.getMemref().getElementType())),
      space(attr.getMemorySpace()), padding(attr.getOobVal()),
      tiled(isa<TileType>(attr.getMemref().getElementType())),
      sharded(space == MemorySpace::L1 &&
              attr.getMemLayout() != MemoryLayout::Interleaved),
      run(attr.getRun()) {
  for (int64_t &size : shard) {
    size *= tiled ? kTileSide : 1;
  }
}

DeviceLayout::DeviceLayout(RankedTensorType type)
    : DeviceLayout(
          type.getShape(),
          cast<MetalLayoutAttr>(
              (isOnDevice(type) ? type : getTiledType(type)).getEncoding())) {}

SmallVector<unsigned> DeviceLayout::getDimsByStride(unsigned axis) const {
  SmallVector<unsigned> dims;
  for (auto [dim, stride] : llvm::enumerate(strides[axis])) {
    if (stride != 0 && shape[dim] > 1) {
      dims.push_back(dim);
    }
  }
  llvm::sort(dims, [&](unsigned a, unsigned b) {
    return strides[axis][a] < strides[axis][b];
  });
  return dims;
}

int64_t DeviceLayout::getPagesPerShard() const {
  return tiled ? countTiles(shard[0]) * countTiles(shard[1]) : shard[0];
}

int64_t DeviceLayout::getPageBytes(const Target &target) const {
  return llvm::alignTo(tiled ? getTileBytes(format)
                             : shard[1] * getElementBytes(format),
                       target.getAlignment(space));
}

int64_t DeviceLayout::getBankBytes(const Target &target) const {
  int64_t pages =
      sharded ? getPagesPerShard()
      : run != 0
          ? run
          : llvm::divideCeilSigned(getPageCount(), target.getBankCount(space));
  return pages * getPageBytes(target);
}

} // namespace mlir::tt
