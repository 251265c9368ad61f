#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tt {

/// Whether a model's tensor may hold `type`.
bool isElementType(Type type);

inline Type getElementType(Value value) { return getElementTypeOrSelf(value); }

/// Whether a tensor or an element takes 64 bits.
inline bool isWide(Type type) {
  return getElementTypeOrSelf(type).getIntOrFloatBitWidth() == 64;
}

/// Whether an integer type has no negative values. That includes `i1`.
inline bool isUnsigned(Type type) {
  return type.isUnsignedInteger() || type.isInteger(1);
}

/// The narrowest type that holds the values of both, or f32 or f64 where an
/// integer meets a float.
Type promote(Type a, Type b);

/// Whether every value of one type is a value of the other.
bool isWidening(Type from, Type to);

/// f32 for a 16-bit float, and otherwise `type`.
Type widen(Type type);

/// The 32-bit type that holds f16 or an integer of 8 or 16 bits on the device.
/// Any other type is its own.
Type getHolder(Type type);

/// Whether a tensor or an element has a type that the device holds in another.
inline bool needsHolder(Type type) {
  return getHolder(getElementTypeOrSelf(type)) != getElementTypeOrSelf(type);
}

/// Whether any operand or result of an op does.
inline bool needsHolders(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), needsHolder) ||
         llvm::any_of(op->getResultTypes(), needsHolder);
}

/// Converts a number as `ttir.typecast` does.
TypedAttr castScalar(TypedAttr value, Type type);

/// The least and the greatest value of a type; for floats, the infinities.
TypedAttr getLowest(Type type);
TypedAttr getHighest(Type type);

// Readers for the attribute constraints of TTIRBase.td. A lone integer is a
// list of one.
bool isInteger(Attribute attribute);
bool isIntegerList(Attribute attribute);
int64_t getInteger(IntegerAttr attribute);
SmallVector<int64_t> getIntegers(Attribute attribute);
double getNumber(Attribute attribute);

} // namespace mlir::tt
