#pragma once

#include "compiler/Dialect/TTIR/Elements.h"
#include "compiler/Dialect/TTIR/Shapes.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/IntegerSet.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "compiler/Dialect/TTIR/TTIRDialect.h.inc"

namespace mlir::tt::ttir {

/// On an op: run it on the CPU.
inline constexpr StringLiteral kShouldHoistAttr = "ttir.should_hoist";
/// On an op: the name of the model's op that it was decomposed from.
inline constexpr StringLiteral kOriginAttr = "ttir.origin";
/// On a core matmul that gives f32: whether the matrix unit is too coarse.
inline constexpr StringLiteral kExactAttr = "ttir.exact";
/// The attributes that an op hands on to those that replace it. An op may have
/// no others in the `tt` and `ttir` namespaces.
inline constexpr StringLiteral kInheritedAttrs[] = {
    "tt.math_fidelity", "tt.fp32_dest_acc", "tt.math_approx", "tt.fast_math",
    kShouldHoistAttr,   kOriginAttr,        kExactAttr};

/// On a function's arguments.
inline constexpr StringLiteral kNameAttr = "ttir.name";
inline constexpr StringLiteral kMutatedAttr = "ttir.mutated";
inline constexpr StringLiteral kArgumentTypeAttr = "ttcore.argument_type";
inline constexpr StringLiteral kWeightDtypeAttr = "ttcore.weight_dtype";

/// On a function's result: the number of the argument that it replaces.
inline constexpr StringLiteral kUpdatesAttr = "ttir.updates";
/// On the module of hoisted functions.
inline constexpr StringLiteral kCpuModuleAttr = "ttir.cpu_module";
/// On a call to a hoisted function: the names of the model's ops in it.
inline constexpr StringLiteral kSourceOpsAttr = "ttir.source_ops";

inline bool isTTIR(Operation *op) {
  return isa_and_present<TTIRDialect>(op->getDialect());
}

/// Gives `op` each of the inherited attributes that `from` has and it lacks.
void inheritAttributes(Operation *op, Operation *from);

/// The name of the model's op that `op` is, or is a part of.
StringAttr getOrigin(Operation *op);

/// The syntax that all ops but `remap` share.
ParseResult parseOp(OpAsmParser &parser, OperationState &state);
void printOp(OpAsmPrinter &printer, Operation *op);

namespace detail {
LogicalResult verifyElementwise(Operation *op);
LogicalResult verifyReduction(Operation *op);
LogicalResult verifyFilled(Operation *op);
LogicalResult verifyView(Operation *op);
LogicalResult verifyConvolution(Operation *op);
LogicalResult verifyPool2d(Operation *op);

/// Marks a family of ops that share a verifier.
template <typename Op, template <typename> class Trait,
          LogicalResult (*verify)(Operation *)>
struct Family : OpTrait::TraitBase<Op, Trait> {
  static LogicalResult verifyTrait(Operation *op) { return verify(op); }
};
} // namespace detail

template <typename Op>
struct Elementwise
    : detail::Family<Op, Elementwise, detail::verifyElementwise> {};

/// See `getReducedAxes`.
template <typename Op>
struct Reduction : detail::Family<Op, Reduction, detail::verifyReduction> {};

template <typename Op>
struct Filled : detail::Family<Op, Filled, detail::verifyFilled> {};

/// Gives its first operand with a part replaced. tt-mlir updates it in place.
template <typename Op>
struct CacheUpdate : OpTrait::TraitBase<Op, CacheUpdate> {};
/// See `getView`.
template <typename Op>
struct ViewLike : detail::Family<Op, ViewLike, detail::verifyView> {};

/// See `getConvolution`.
template <typename Op>
struct ConvolutionLike
    : detail::Family<Op, ConvolutionLike, detail::verifyConvolution> {};

/// See `getPool2dWindow`.
template <typename Op>
struct Pool2dLike : detail::Family<Op, Pool2dLike, detail::verifyPool2d> {};

} // namespace mlir::tt::ttir
