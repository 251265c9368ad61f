#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TensorEncoding.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::tt {

constexpr int64_t kTileSide = 32;
constexpr int64_t kFaceSide = 16;

/// Module attributes.
constexpr StringLiteral kSystemDescAttrName = "tt.system_desc";
constexpr StringLiteral kDeviceAttrName = "tt.device";

/// Attributes of a TTIR op that override the option of the same name.
constexpr StringLiteral kMathFidelityAttrName = "tt.math_fidelity";
constexpr StringLiteral kFp32DestAccAttrName = "tt.fp32_dest_acc";
constexpr StringLiteral kMathApproxAttrName = "tt.math_approx";
constexpr StringLiteral kFastMathAttrName = "tt.fast_math";
constexpr std::array kComputeAttrNames = {
    kMathFidelityAttrName, kFp32DestAccAttrName, kMathApproxAttrName,
    kFastMathAttrName};

/// The value of one of those that is a choice, unless it is absent or `auto`.
std::optional<bool> getChoice(Operation *op, StringRef name);
/// Whether the user lets an op lose NaN, infinities and an f32's low bits. A
/// 16-bit DST cannot keep them, so asking for one says so too.
bool allowsFastMath(Operation *op);

/// The `8x8` of a custom assembly format.
ParseResult parseDimensions(AsmParser &parser, SmallVectorImpl<int64_t> &sizes);
void printDimensions(AsmPrinter &printer, ArrayRef<int64_t> sizes);

} // namespace mlir::tt

#include "compiler/Dialect/TT/TTDialect.h.inc"
#include "compiler/Dialect/TT/TTEnums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "compiler/Dialect/TT/TTAttrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "compiler/Dialect/TT/TTTypes.h.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/TT/TTOps.h.inc"
