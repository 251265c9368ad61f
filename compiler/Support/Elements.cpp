#include "compiler/Support/Elements.h"

#include "llvm/ADT/APSInt.h"

namespace mlir::tt {

bool isElementType(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type)) {
    return llvm::is_contained({1U, 8U, 16U, 32U, 64U}, integer.getWidth());
  }
  return type.isBF16() || type.isF16() || type.isF32() || type.isF64();
}

Type promote(Type a, Type b) {
  if (a == b || b.isInteger(1)) {
    return a;
  }
  if (a.isInteger(1)) {
    return b;
  }
  Builder builder(a.getContext());
  if (a.isFloat() || b.isFloat()) {
    return a.isF64() || b.isF64() ? builder.getF64Type() : builder.getF32Type();
  }
  if (isUnsigned(a) == isUnsigned(b)) {
    return a.getIntOrFloatBitWidth() < b.getIntOrFloatBitWidth() ? b : a;
  }
  auto signedWidth = [](Type type) {
    return type.getIntOrFloatBitWidth() * (isUnsigned(type) ? 2 : 1);
  };
  return builder.getIntegerType(
      std::min(64U, std::max(signedWidth(a), signedWidth(b))));
}

bool isWidening(Type from, Type to) {
  if (from == to || from.isInteger(1)) {
    return true;
  }
  return from.getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth() &&
         isa<FloatType>(from) == isa<FloatType>(to) &&
         (from.isUnsignedInteger() || !to.isUnsignedInteger());
}

Type getHolder(Type type) {
  if (type.isInteger(8) || type.isInteger(16)) {
    return IntegerType::get(type.getContext(), 32);
  }
  return type.isF16() ? widen(type) : type;
}

Type widen(Type type) {
  return type.isFloat(16) ? Float32Type::get(type.getContext()) : type;
}

TypedAttr castScalar(TypedAttr value, Type type) {
  // Everywhere, 16-bit floats are reached by way of f32.
  if (type.isFloat(16) && value.getType() != type && !value.getType().isF32()) {
    value = castScalar(value, widen(type));
  }
  constexpr auto kNearest = APFloat::rmNearestTiesToEven;
  unsigned width = type.getIntOrFloatBitWidth();
  auto floatType = dyn_cast<FloatType>(type);
  bool inexact = false;
  if (auto from = dyn_cast<FloatAttr>(value)) {
    APFloat number = from.getValue();
    if (floatType) {
      number.convert(floatType.getFloatSemantics(), kNearest, &inexact);
      return FloatAttr::get(type, number);
    }
    if (width == 1) {
      return IntegerAttr::get(type, APInt(1, number.isZero() ? 0 : 1));
    }
    APSInt integer(width, isUnsigned(type));
    number.convertToInteger(integer, APFloat::rmTowardZero, &inexact);
    return IntegerAttr::get(type, integer);
  }
  APSInt integer(cast<IntegerAttr>(value).getValue(),
                 isUnsigned(value.getType()));
  if (floatType) {
    APFloat number(floatType.getFloatSemantics());
    number.convertFromAPInt(integer, integer.isSigned(), kNearest);
    return FloatAttr::get(type, number);
  }
  if (width == 1) {
    return IntegerAttr::get(type, APInt(1, integer.isZero() ? 0 : 1));
  }
  return IntegerAttr::get(type, integer.extOrTrunc(width));
}

static TypedAttr getExtreme(Type type, bool lowest) {
  if (auto floatType = dyn_cast<FloatType>(type)) {
    return FloatAttr::get(
        type, APFloat::getInf(floatType.getFloatSemantics(), lowest));
  }
  auto extreme = lowest ? APSInt::getMinValue : APSInt::getMaxValue;
  return IntegerAttr::get(
      type, extreme(type.getIntOrFloatBitWidth(), isUnsigned(type)));
}

TypedAttr getLowest(Type type) { return getExtreme(type, /*lowest=*/true); }
TypedAttr getHighest(Type type) { return getExtreme(type, /*lowest=*/false); }

// With this bound, shape arithmetic on attributes cannot overflow.
static bool isSmall(int64_t value) { return llvm::isInt<32>(value); }

bool isInteger(Attribute attribute) {
  auto integer = dyn_cast<IntegerAttr>(attribute);
  return integer && integer.getValue().getBitWidth() <= 64 &&
         isSmall(getInteger(integer));
}

bool isIntegerList(Attribute attribute) {
  if (auto array = dyn_cast<ArrayAttr>(attribute)) {
    return llvm::all_of(array, isInteger);
  }
  if (auto array = dyn_cast<DenseI64ArrayAttr>(attribute)) {
    return llvm::all_of(array.asArrayRef(), isSmall);
  }
  return isa<DenseI32ArrayAttr>(attribute) || isInteger(attribute);
}

int64_t getInteger(IntegerAttr attribute) {
  return isUnsigned(attribute.getType())
             ? static_cast<int64_t>(attribute.getValue().getZExtValue())
             : attribute.getValue().getSExtValue();
}

SmallVector<int64_t> getIntegers(Attribute attribute) {
  if (auto array = dyn_cast<ArrayAttr>(attribute)) {
    return llvm::map_to_vector(array.getAsRange<IntegerAttr>(), getInteger);
  }
  if (auto array = dyn_cast<DenseI64ArrayAttr>(attribute)) {
    return llvm::to_vector(array.asArrayRef());
  }
  if (auto array = dyn_cast<DenseI32ArrayAttr>(attribute)) {
    return llvm::to_vector_of<int64_t>(array.asArrayRef());
  }
  return {getInteger(cast<IntegerAttr>(attribute))};
}

double getNumber(Attribute attribute) {
  Type f64 = Float64Type::get(attribute.getContext());
  return cast<FloatAttr>(castScalar(cast<TypedAttr>(attribute), f64))
      .getValueAsDouble();
}

} // namespace mlir::tt
