#pragma once

#include "compiler/Dialect/TT/TTDialect.h"
#include "compiler/Support/Elements.h"
#include "compiler/Support/Shapes.h"

#include "mlir/IR/IntegerSet.h"
#include "mlir/IR/PatternMatch.h"

#include "compiler/Dialect/Core/CoreDialect.h.inc"
#include "compiler/Dialect/Core/CoreEnums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "compiler/Dialect/Core/CoreAttrs.h.inc"

namespace mlir::tt::core {

/// `tw::NAME_tile`, of the SFPU library.
struct SfpuFunction {
  std::string_view name;
  /// By LaneType: the modelled cycles for a tile, or 0 if it lacks the type.
  std::array<unsigned, getMaxEnumValForLaneType() + 1> cycles;

  unsigned getCycles(LaneType type) const {
    return cycles[static_cast<size_t>(type)];
  }
};

/// A row of Primitives.td.
struct Primitive {
  enum class Operands : uint8_t { Floats, Integers, Numbers, Truths, Any };
  enum Trait : uint8_t {
    /// It gives i1.
    Tests = 1,
    /// It gives any type.
    Converts = 2,
    /// It gives a whole number, so TTIR leaves an integer as it is.
    Rounds = 4,
    /// The vendor has a coarser function of the same name.
    Coarse = 8,
    /// It is not monotonic, but its second derivative is at most 1.
    Turns = 16,
    /// It can make a large relative error of a small one.
    Magnifies = 32,
    /// The row makes no TTIR op.
    CoreOnly = 64,
  };

  bool has(Trait trait) const { return traits & trait; }
  bool takes(Type element) const;

  unsigned arity;
  Operands operands;
  std::optional<SfpuFunction> sfpu;
  unsigned roundings;
  unsigned traits;
};

const Primitive &getPrimitive(Fn fn);

/// Checks the element types of an op that applies a primitive.
LogicalResult verifyPrimitive(Operation *op, Fn fn, ArrayRef<Type> operands,
                              Type result);

inline bool isComparison(Fn fn) {
  return getPrimitive(fn).has(Primitive::Tests) && getPrimitive(fn).arity == 2;
}

/// Whether a reduction may combine elements with `fn`.
inline bool isCombiner(Fn fn) {
  return llvm::is_contained({Fn::Add, Fn::Multiply, Fn::Maximum, Fn::Minimum},
                            fn);
}

/// The value that a combiner leaves any other unchanged by.
TypedAttr getIdentity(Fn combiner, Type type);

/// The types of an op with one result. One stands for all where they are equal.
ParseResult parseSignature(OpAsmParser &parser,
                           ArrayRef<OpAsmParser::UnresolvedOperand> operands,
                           SmallVectorImpl<Type> &inputs, Type &result);
void printSignature(OpAsmPrinter &printer, Operation *op, ValueRange,
                    TypeRange inputs, Type result);

} // namespace mlir::tt::core

#define GET_OP_CLASSES
#include "compiler/Dialect/Core/CoreOps.h.inc"

namespace mlir::tt {

using core::Fn;

inline bool isCore(Operation *op) {
  return isa_and_present<core::CoreDialect>(op->getDialect());
}

/// Whether `op`, which may be null, is an elementwise op with one of `fns`.
bool applies(Operation *op, std::same_as<Fn> auto... fns) {
  auto known = dyn_cast_if_present<core::ElementwiseOp>(op);
  return known && ((known.getFn() == fns) || ...);
}

/// The same for a reduction.
bool reduces(Operation *op, std::same_as<Fn> auto... fns) {
  auto known = dyn_cast_if_present<core::ReduceOp>(op);
  return known && ((known.getFn() == fns) || ...);
}

/// The op that gives `value` by applying `fn`, or null.
inline core::ElementwiseOp getApplication(Value value, Fn fn) {
  auto op = value.getDefiningOp<core::ElementwiseOp>();
  return applies(op, fn) ? op : nullptr;
}

/// Whether `op`, which may be null, only moves or converts elements.
inline bool isRemapOrCast(Operation *op) {
  return isa_and_present<core::RemapOp>(op) || applies(op, Fn::Typecast);
}

/// The element of a constant that has only one, else null.
TypedAttr getSplat(Value value);

/// Whether `op`, which may be null, is a remap that replaces parts of its last
/// source, as the update of a cache does.
bool isPartialUpdate(Operation *op);

/// Whether it also leaves its graph. It can then be done in place, so long as
/// its other users read its result, and not the old tensor through it.
bool isLastingUpdate(Operation *op);

/// Whether an op rounds nothing, provided that its result's type is wide
/// enough.
inline bool keepsValues(Operation *op) {
  auto known = dyn_cast<core::ElementwiseOp>(op);
  return known ? getPrimitive(known.getFn()).roundings == 0
               : reduces(op, Fn::Maximum, Fn::Minimum) ||
                     isa<core::ConstantOp, core::RemapOp, core::SortOp,
                         core::ToLayoutOp>(op);
}

} // namespace mlir::tt
