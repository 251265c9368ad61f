#include "compiler/Transforms/Reference/ErrorModel.h"

#include "compiler/Dialect/Core/CoreOps.h"
#include "compiler/Dialect/TT/DeviceLayout.h"
#include "compiler/Dialect/TT/TTDialect.h"

#include <cmath>

namespace mlir::tt::core {

constexpr int kBFloat16Bits = 7;
constexpr double kBFloat16Truncation = 0x1p-7;

static bool hasNarrowDst(Operation *op) {
  return getChoice(op, kFp32DestAccAttrName) == false;
}

/// The relative error of one rounding in the registers that an op works in.
static double getRounding(Operation *op) {
  if (getElementType(op->getResult(0)).isF64()) {
    return 0x1p-53;
  }
  return hasNarrowDst(op) ? kBFloat16Truncation : 0x1p-24;
}

/// The roundings that show in a sum. Each of 32 lanes may round all its
/// additions one way. In any other order, the root covers eight deviations.
static double countRoundings(double terms) {
  return std::min(terms, terms / kTileSide + 2 * std::sqrt(terms) + 4);
}

/// What the matrix unit loses by reading only the top bits of its operands.
static double getTruncation(ContractOp op) {
  auto named = op->getAttrOfType<StringAttr>(kMathFidelityAttrName);
  StringRef fidelity = named ? named.strref() : "";
  int held = getElementType(op.getLhs()).isBF16() || hasNarrowDst(op)
                 ? kBFloat16Bits
                 : std::numeric_limits<float>::digits;
  auto lose = [&](int kept) {
    bool isWhole = getElementType(op.getLhs()).isBF16() && kept >= held;
    return isWhole ? 0 : std::ldexp(1, -std::min(kept, held));
  };
  int lhs = fidelity == "lofi" || fidelity == "hifi2" ? 6 : 10;
  int rhs = fidelity == "lofi" ? 4 : 9;
  // Three phases, the default, leave out the product of the low parts.
  double lowParts = getElementType(op.getLhs()).isBF16() ? 0x1p-11 : 0x1p-10;
  return lose(lhs) + lose(rhs) + (fidelity == "hifi4" ? 0 : lowParts);
}

static OpError getProductError(ContractOp op) {
  OpError error;
  error.terms = op.getDepth();
  auto depth = static_cast<double>(error.terms);
  if (!usesMatrixUnit(op)) {
    error.ofTerms = getRounding(op) * (countRoundings(depth) + 1);
    return error;
  }
  // In each group of eight products, seven are rounded to the last place of the
  // largest, which has 11 bits. Later phases add a sixteenth to that.
  error.ofTerms = (std::min(depth, 8.0) - 1) * 0x1.1p-11;
  // Each of four phases adds 16 products at a time to DST. The second half is
  // for the reference's own sum.
  error.ofTerms += getRounding(op) * countRoundings(4 * std::ceil(depth / 16)) +
                   0x1p-24 * depth;
  // A block float is rounded by the largest of 16 weights.
  if (std::optional<DataType> format = op.getBlockFloats()) {
    error.ofTerms += format == DataType::Bfp4B ? 0x1p-1 : 0x1p-4;
  }
  error.truncated = getTruncation(op);
  return error;
}

static OpError getFunctionError(ElementwiseOp op) {
  Type type = getElementType(op);
  const Primitive &primitive = getPrimitive(op.getFn());
  if (primitive.has(Primitive::Coarse) &&
      getChoice(op, kMathApproxAttrName) == true) {
    return {applies(op, Fn::Exp, Fn::Reciprocal, Fn::Rsqrt, Fn::Sqrt) ? 0
                                                                      : 0.15,
            0.25};
  }
  // The vector unit keeps too few bits to round always to the nearest f32, but
  // it leaves a result that fits as it is. A bf16 result shows nothing of that.
  if (applies(op, Fn::Add, Fn::Multiply, Fn::Subtract)) {
    return {.relative = type.isBF16() ? 0 : 0.45 * getRounding(op)};
  }
  // A function that gives bf16 stops at a fraction of that type's last place.
  if (type.isBF16() || hasNarrowDst(op)) {
    return {.relative = 0x1p-11};
  }
  return {.relative = primitive.roundings * getRounding(op)};
}

static std::optional<OpError> getErrorInRegisters(Operation *op) {
  if (applies(op, Fn::Typecast)) {
    return OpError();
  }
  if (keepsValues(op)) {
    return std::nullopt;
  }
  if (auto matmul = dyn_cast<ContractOp>(op)) {
    return getProductError(matmul);
  }
  if (auto reduction = dyn_cast<ReduceOp>(op)) {
    int64_t terms = reduction.countTerms();
    auto count = static_cast<double>(terms);
    if (reduces(op, Fn::Multiply)) {
      return OpError{.relative = getRounding(op) * count};
    }
    return OpError{.ofTerms = getRounding(op) * countRoundings(count),
                   .terms = terms};
  }
  auto function = dyn_cast<ElementwiseOp>(op);
  return function ? getFunctionError(function) : OpError();
}

std::optional<OpError> getOpError(Operation *op) {
  Type type = getElementType(op->getResult(0));
  if (!type.isFloat()) {
    return std::nullopt;
  }
  if (applies(op, Fn::Typecast)) {
    Type from = getElementType(op->getOperand(0));
    if (from.isFloat() && promote(from, type) == type) {
      return std::nullopt;
    }
  }
  std::optional<OpError> error = getErrorInRegisters(op);
  if (error && type.isF32() && hasNarrowDst(op)) {
    error->relative += kBFloat16Truncation;
  }
  return error;
}

Term sumMagnitudes(GraphBuilder &b, Operation *op) {
  auto magnitudes = llvm::map_to_vector(
      op->getOperands(), [&](Value x) { return b.apply(Fn::Abs, x); });
  return Term{&b, evaluateFinely(b, op, magnitudes)[0]}.wide();
}

bool usesMatrixUnit(Operation *op) {
  if (auto product = dyn_cast<ContractOp>(op); !product || product.isExact()) {
    return false;
  }
  Type type = getElementType(op->getOperand(0));
  return type.isBF16() || getHolder(type).isF32();
}

double getOperandLoss(Operation *op, Value operand) {
  return hasNarrowDst(op) && getElementType(operand).isF32() &&
                 !isa<ContractOp, RemapOp, ToLayoutOp>(op)
             ? kBFloat16Truncation
             : 0;
}

} // namespace mlir::tt::core
