#include "compiler/Conversion/TileToTTMetal/UnitSetup.h"

namespace mlir::tt {

using namespace tile;
using namespace ttkernel;

/// The buffers that go to the source registers A and B.
static std::pair<CBType, CBType> getSources(Operation *op) {
  if (auto product = dyn_cast<ProductOp>(op)) {
    return {product.getRhs().getType().getBuffer(),
            product.getLhs().getType().getBuffer()};
  }
  CBType buffer = cast<UnpackOp>(op).getPages().getType().getBuffer();
  return {buffer, buffer};
}

static int64_t countRows(ProductOp product) {
  return product.getType().getCount() /
         static_cast<int64_t>(product.getColumns());
}

UnitSetup::UnitSetup(DispatchBuilder &dispatch)
    : dispatch(dispatch), kernel(dispatch.getKernel(Thread::Compute)) {
  ProductOp product;
  UnpackOp unpack;
  PackOp pack;
  bool usesSfpu = false;
  dispatch.program.walk([&](Operation *op) {
    product = product ? product : dyn_cast<ProductOp>(op);
    unpack = unpack ? unpack : dyn_cast<UnpackOp>(op);
    pack = pack ? pack : dyn_cast<PackOp>(op);
    packerAdds |= isa<PackOp>(op) && isAdded(cast<PackOp>(op));
    if (op->getNumResults() == 1 && isDst(op->getResult(0))) {
      auto fill = dyn_cast<FillOp>(op);
      usesSfpu |=
          fill ? !fill.getCleared() : !isa<UnpackOp, ProductOp, ForOp>(op);
      hasIntegers |= !isFloat(getDstType(op->getResult(0)).getLane());
    }
  });
  CBType output = pack.getType().getBuffer();
  Operation *first = product ? product.getOperation() : unpack.getOperation();
  if (product) {
    auto [rhs, lhs] = getSources(product);
    kernel.call<MatmulBlockInitOp>(lhs, rhs, output, product.getTransposed(),
                                   product.getColumns(), countRows(product),
                                   product.getStride());
  } else if (unpack && unpack.getTransposed()) {
    kernel.call<TransposeInitOp>(getSources(unpack).first, output);
  } else {
    kernel.call<UnaryOpInitCommonOp>(unpack ? getSources(unpack).first : output,
                                     output);
  }
  if (first) {
    current[Formats] = getSetting(Formats, first);
  }
  if (product || (unpack && unpack.getTransposed())) {
    current[Math] = getSetting(Math, first);
  }
  current[Packer] = getSetting(Packer, pack);
  if (usesSfpu) {
    kernel.callLibrary("sfpu_init", {}, {});
  }
}

bool UnitSetup::copiesBits(CBType buffer) const {
  return !dispatch.program.getFastMath() &&
         buffer.getFormat() == DataType::BFloat16;
}

UnitSetup::Setting UnitSetup::getSetting(Unit unit, Operation *op) const {
  auto describe = [&](CBType buffer) {
    return 2 * static_cast<int64_t>(buffer.getFormat()) +
           dispatch.unpacksExactly(buffer);
  };
  if (auto pack = dyn_cast<PackOp>(op); pack && unit == Packer) {
    return {static_cast<int64_t>(pack.getType().getBuffer().getFormat()),
            isAdded(pack)};
  }
  if (unit == Packer || !isa<UnpackOp, ProductOp>(op)) {
    return {};
  }
  auto [a, b] = getSources(op);
  Setting setting = {describe(a), describe(b)};
  if (auto product = dyn_cast<ProductOp>(op); product && unit == Math) {
    setting.append({product.getTransposed(), countRows(product),
                    static_cast<int64_t>(product.getColumns()),
                    static_cast<int64_t>(product.getStride())});
  }
  return setting;
}

void UnitSetup::emitMathInit(Operation *op) {
  auto [a, b] = getSources(op);
  if (auto product = dyn_cast<ProductOp>(op)) {
    kernel.call<MatmulBlockInitShortOp>(
        b, a, product.getTransposed(), product.getColumns(), countRows(product),
        product.getStride());
  } else if (copiesBits(a)) {
    kernel.call<CopyBf16InitOp>(a);
  } else {
    kernel.call<CopyTileInitOp>(a);
  }
}

void UnitSetup::configure(Unit unit, Operation *op) {
  Setting wanted = getSetting(unit, op);
  if (wanted.empty() || wanted == current[unit]) {
    return;
  }
  if (unit == Formats) {
    auto [a, b] = getSources(op);
    kernel.call<ReconfigDataFormatOp>(a, b, UnitAttr())
        .setIntegers(hasIntegers);
  } else if (unit == Math) {
    emitMathInit(op);
  } else {
    if (current[unit].empty() || current[unit][0] != wanted[0]) {
      kernel.call<PackReconfigDataFormatOp>(
          cast<PackOp>(op).getType().getBuffer());
    }
    // A change of format turns accumulation off, so this comes after it.
    if (packerAdds) {
      kernel.call<PackReconfigL1AccOp>(wanted[1]);
    }
  }
  current[unit] = wanted;
}

void UnitSetup::prepare(Operation *op) {
  for (Unit unit : {Formats, Math, Packer}) {
    configure(unit, op);
  }
}

void UnitSetup::enter(Operation *loop) {
  for (Unit unit : {Formats, Math, Packer}) {
    SmallVector<Operation *> ops;
    loop->walk([&](Operation *op) {
      if (!getSetting(unit, op).empty()) {
        ops.push_back(op);
      }
    });
    if (ops.empty()) {
      continue;
    }
    // Each step then starts as the one before it ended.
    if (getSetting(unit, ops.front()) == getSetting(unit, ops.back())) {
      configure(unit, ops.front());
    } else {
      current[unit].clear();
    }
  }
}

} // namespace mlir::tt
