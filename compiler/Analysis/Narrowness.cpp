#include "compiler/Analysis/Narrowness.h"

#include "compiler/Dialect/Core/CoreOps.h"

namespace mlir::tt {

using llvm::ConstantRange;
using namespace core;

static ConstantRange between(int64_t low, int64_t high) {
  return ConstantRange::getNonEmpty(APInt(64, low, true),
                                    APInt(64, high, true) + 1);
}

static ConstantRange extend(const ConstantRange &range, Type type) {
  return isUnsigned(type) ? range.zextOrTrunc(64) : range.sextOrTrunc(64);
}

static ConstantRange getTypeRange(Type type) {
  return extend(ConstantRange::getFull(type.getIntOrFloatBitWidth()), type);
}

/// The operands that supply elements, and do not just choose among them.
static ValueRange getData(Operation *op) {
  auto remap = dyn_cast<RemapOp>(op);
  return remap ? remap.getSources()
               : op->getOperands().drop_front(applies(op, Fn::Where) ? 1 : 0);
}

static ConstantRange applyToRanges(Fn fn, const ConstantRange &x,
                                   const ConstantRange &y) {
  ConstantRange zero = between(0, 0);
  switch (fn) {
  case Fn::Abs:
    return x.abs();
  case Fn::Add:
    return x.add(y);
  case Fn::BitwiseAnd:
    return x.binaryAnd(y);
  case Fn::BitwiseNot:
    return x.binaryNot();
  case Fn::BitwiseOr:
    return x.binaryOr(y);
  case Fn::BitwiseXor:
    return x.binaryXor(y);
  case Fn::Div:
    return x.sdiv(y).unionWith(zero, ConstantRange::Signed);
  case Fn::Maximum:
    return x.smax(y);
  case Fn::Minimum:
    return x.smin(y);
  case Fn::Multiply:
    return x.multiply(y);
  case Fn::Neg:
    return zero.sub(x);
  case Fn::Relu:
    return x.smax(zero);
  case Fn::Remainder:
    return y.smin(zero)
        .unionWith(y.smax(zero), ConstantRange::Signed)
        .unionWith(zero, ConstantRange::Signed);
  case Fn::Sign:
    return between(-1, 1);
  case Fn::Subtract:
    return x.sub(y);
  default:
    return ConstantRange::getFull(64);
  }
}

bool hasWideTypes(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), isWide) ||
         llvm::any_of(op->getResultTypes(), isWide);
}

ConstantRange Narrowness::getRange(Value value) const {
  auto known = ranges.find(value);
  return known != ranges.end() ? known->second
                               : getTypeRange(getElementTypeOrSelf(value));
}

bool Narrowness::isNarrow(Value value) const {
  Type type = getElementTypeOrSelf(value);
  if (type.isFloat()) {
    return !type.isF64() || singles.contains(value);
  }
  return between(isUnsigned(type) ? 0 : INT32_MIN, INT32_MAX)
      .contains(getRange(value));
}

bool Narrowness::isNarrow(Operation *op) const {
  return isNarrow(op->getResult(0)) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return !isWide(operand.getType()) || isNarrow(operand);
         });
}

ConstantRange Narrowness::inferRange(Operation *op) const {
  ConstantRange all = ConstantRange::getFull(64);
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    auto values = cast<DenseElementsAttr>(constant.getValue());
    Type type = values.getElementType();
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    for (const APInt &bits : values.getValues<APInt>()) {
      int64_t value = isUnsigned(type)
                          ? static_cast<int64_t>(bits.getZExtValue())
                          : bits.getSExtValue();
      least = std::min(least, value);
      most = std::max(most, value);
      if (values.isSplat()) {
        break;
      }
    }
    return values.empty() ? ConstantRange::getEmpty(64) : between(least, most);
  }
  SmallVector<ConstantRange> in;
  for (Value operand : getData(op)) {
    Type type = getElementTypeOrSelf(operand);
    // The rules below are for signed numbers.
    if (type.isFloat() ||
        (isUnsigned(type) && !getRange(operand).isAllNonNegative())) {
      return all;
    }
    in.push_back(getRange(operand));
  }
  if (isRemapOrCast(op) || applies(op, Fn::Where) ||
      reduces(op, Fn::Maximum, Fn::Minimum)) {
    ConstantRange range = in[0];
    for (const ConstantRange &other : in) {
      range = range.unionWith(other, ConstantRange::Signed);
    }
    return range;
  }
  if (reduces(op, Fn::Add)) {
    int64_t terms = cast<ReduceOp>(op).countTerms();
    return between(in[0].getSignedMin().getSExtValue(),
                   in[0].getSignedMax().getSExtValue())
        .smul_fast(between(terms, terms));
  }
  auto known = dyn_cast<ElementwiseOp>(op);
  return known ? applyToRanges(known.getFn(), in.front(), in.back()) : all;
}

bool Narrowness::givesSingles(Operation *op) const {
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    return llvm::all_of(
        cast<DenseElementsAttr>(constant.getValue()).getValues<double>(),
        [](double value) {
          auto single = static_cast<float>(value);
          return std::isnan(value) ||
                 (single == value && std::fpclassify(single) != FP_SUBNORMAL);
        });
  }
  return keepsValues(op) && !applies(op, Fn::BitcastConvert) &&
         llvm::all_of(getData(op), [&](Value operand) {
           return getElementTypeOrSelf(operand).isFloat()
                      ? isNarrow(operand)
                      : isNarrow(operand) && between(-(1 << 24), 1 << 24)
                                                 .contains(getRange(operand));
         });
}

void Narrowness::add(Operation *op) {
  Value result = op->getResult(0);
  Type type = getElementTypeOrSelf(result);
  if (type.isF64() && givesSingles(op)) {
    singles.insert(result);
  } else if (type.isInteger() && !type.isInteger(1)) {
    ConstantRange range = inferRange(op);
    if (getTypeRange(type).contains(range)) {
      ranges.try_emplace(result, range);
    }
  }
}

bool Narrowness::canSplit(Operation *op) const {
  if (isa<RemapOp>(op) && !getElementTypeOrSelf(op->getResult(0)).isF64()) {
    return true;
  }
  auto isInexact = [&](Value value) {
    return getElementTypeOrSelf(value).isF64() && !isNarrow(value);
  };
  if (llvm::any_of(getData(op), isInexact) || isInexact(op->getResult(0))) {
    return false;
  }
  if (applies(op, Fn::BitcastConvert, Fn::Pow) || reduces(op, Fn::Multiply)) {
    return false;
  }
  // WordPairs has code for these.
  return isNarrow(op) || isa<ReduceOp, RemapOp>(op) ||
         applies(op, Fn::Abs, Fn::Add, Fn::BitwiseAnd, Fn::BitwiseNot,
                 Fn::BitwiseOr, Fn::BitwiseXor, Fn::Div, Fn::Eq, Fn::Ge, Fn::Gt,
                 Fn::Le, Fn::LogicalLeftShift, Fn::LogicalRightShift, Fn::Lt,
                 Fn::Maximum, Fn::Minimum, Fn::Multiply, Fn::Ne, Fn::Neg,
                 Fn::Relu, Fn::Remainder, Fn::RightShift, Fn::Sign,
                 Fn::Subtract, Fn::Typecast, Fn::Where);
}

} // namespace mlir::tt
