#include "compiler/Dialect/TT/DeviceLayout.h"
#include "compiler/Dialect/TT/TTDialect.h"
#include "schema/Chips.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tt {

ParseResult parseDimensions(AsmParser &parser,
                            SmallVectorImpl<int64_t> &sizes) {
  return parser.parseDimensionList(sizes, /*allowDynamic=*/false,
                                   /*withTrailingX=*/false);
}

void printDimensions(AsmPrinter &printer, ArrayRef<int64_t> sizes) {
  printer.printDimensionList(sizes);
}

static ParseResult parseConstraints(AsmParser &parser, std::string &text) {
  do {
    StringRef keyword;
    if (parser.parseKeyword(&keyword)) {
      return failure();
    }
    text += (text.empty() ? "" : "|") + keyword.str();
  } while (succeeded(parser.parseOptionalVerticalBar()));
  return success();
}

static void printConstraints(AsmPrinter &printer, StringRef text) {
  printer.getStream() << text;
}

} // namespace mlir::tt

#include "compiler/Dialect/TT/TTEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "compiler/Dialect/TT/TTAttrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "compiler/Dialect/TT/TTTypes.cpp.inc"

namespace mlir::tt {

using ErrorFn = function_ref<InFlightDiagnostic()>;

void TTDialect::registerAttributesAndTypes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "compiler/Dialect/TT/TTAttrs.cpp.inc"
      >();
  addTypes<TileType>();
}

LogicalResult TileType::verify(ErrorFn emitError, ArrayRef<int64_t> shape,
                               DataType) {
  if (shape != ArrayRef{kTileSide, kTileSide}) {
    return emitError() << "only 32x32 tiles are supported";
  }
  return success();
}

LogicalResult GridAttr::verify(ErrorFn emitError, ArrayRef<int64_t> shape) {
  constexpr int64_t kMaxSide = 4096;
  if (shape.size() != 2 || llvm::any_of(shape, [](int64_t size) {
        return size < 1 || size > kMaxSide;
      })) {
    return emitError() << "a grid is ROWSxCOLS, each from 1 to " << kMaxSide;
  }
  return success();
}

MemorySpace MetalLayoutAttr::getMemorySpace() const {
  auto space = cast_if_present<MemorySpaceAttr>(getMemref().getMemorySpace());
  return space ? space.getValue() : MemorySpace::System;
}

LogicalResult MetalLayoutAttr::verify(ErrorFn emitError, AffineMap linear,
                                      OOBVal, GridAttr, MemRefType memref,
                                      MemoryLayout memLayout, int64_t run) {
  if (linear.getNumResults() != 2 || !getStrides(linear, 0) ||
      !getStrides(linear, 1)) {
    return emitError() << "a layout's map must give a row and a column, each "
                          "a sum of dimensions times positive constants";
  }
  if (memref.getRank() != 2 || !memref.hasStaticShape() ||
      llvm::is_contained(memref.getShape(), 0) ||
      !memref.getLayout().isIdentity()) {
    return emitError() << "a shard must be a plain, static, non-empty 2-D "
                          "memref, not "
                       << memref;
  }
  if (memref.getMemorySpace() &&
      !isa<MemorySpaceAttr>(memref.getMemorySpace())) {
    return emitError() << "a shard's memory space must be a #tt.memory_space";
  }
  if (!getStoredType(memref.getElementType())) {
    return emitError() << "the device cannot store " << memref.getElementType();
  }
  auto space = cast_if_present<MemorySpaceAttr>(memref.getMemorySpace());
  if (run != 0 &&
      (!llvm::isUInt<16>(run) || memLayout != MemoryLayout::Interleaved ||
       !space || space.getValue() != MemorySpace::L1)) {
    return emitError()
           << "only interleaved pages in L1 can be in runs, of 1 to 65535";
  }
  if (memLayout == MemoryLayout::SingleBank) {
    return emitError() << "the single_bank layout is not supported";
  }
  return success();
}

LogicalResult MetalLayoutAttr::verifyEncoding(ArrayRef<int64_t> shape,
                                              Type elementType,
                                              ErrorFn emitError) const {
  if (getLinear().getNumDims() != shape.size()) {
    return emitError() << "the layout's map takes " << getLinear().getNumDims()
                       << " dimensions, but the tensor has " << shape.size();
  }
  if (ShapedType::isDynamicShape(shape)) {
    return emitError() << "a tensor with a layout needs a static shape";
  }
  DeviceLayout layout(shape, *this);
  if (layout.format != getStoredType(elementType) &&
      !(isBlockFloat(layout.format) && isa<FloatType>(elementType))) {
    return emitError() << "the layout stores " << stringifyEnum(layout.format)
                       << ", but the tensor's elements are " << elementType;
  }
  for (unsigned axis : {0, 1}) {
    // In order of stride, each dimension must start past the ones inside it.
    int64_t extent = 1;
    for (unsigned dim : layout.getDimsByStride(axis)) {
      if (layout.strides[axis][dim] < extent || layout.strides[1 - axis][dim]) {
        return emitError() << "the layout's map puts two elements in one place";
      }
      extent += layout.strides[axis][dim] * (shape[dim] - 1);
    }
    if (int64_t room = layout.grid[axis] * layout.shard[axis]; extent > room) {
      return emitError() << "the tensor needs " << extent
                         << (axis ? " columns" : " rows")
                         << ", but the layout's shards hold " << room;
    }
  }
  for (auto [size, row, col] :
       llvm::zip(shape, layout.strides[0], layout.strides[1])) {
    if (size > 1 && row == 0 && col == 0) {
      return emitError() << "the layout's map leaves out a dimension";
    }
  }
  return success();
}

LogicalResult SystemDescAttr::verify(ErrorFn emitError, Arch arch,
                                     int64_t l1Size, int64_t l1Base,
                                     int64_t l1Alignment, int64_t dramBanks,
                                     int64_t dramBankSize, int64_t dramBase,
                                     int64_t dramAlignment,
                                     DenseI32ArrayAttr nocX,
                                     DenseI32ArrayAttr nocY) {
  tilewright::fb::ChipDescT chip;
  chip.arch = static_cast<tilewright::fb::Arch>(arch);
  chip.l1_size = l1Size;
  chip.l1_unreserved_base = l1Base;
  chip.l1_alignment = l1Alignment;
  chip.dram_banks = dramBanks;
  chip.dram_bank_size = dramBankSize;
  chip.dram_unreserved_base = dramBase;
  chip.dram_alignment = dramAlignment;
  chip.worker_noc_x.resize(chip.grid_cols = nocX.size());
  chip.worker_noc_y.resize(chip.grid_rows = nocY.size());
  if (std::string problem = tilewright::checkChip(chip); !problem.empty()) {
    return emitError() << "the chip is not usable: " << problem;
  }
  return success();
}

} // namespace mlir::tt
