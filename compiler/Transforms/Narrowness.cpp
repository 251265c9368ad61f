#include "compiler/Transforms/Narrowness.h"

#include "compiler/Dialect/TTIR/TTIROps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tt {

using llvm::ConstantRange;
using namespace ttir;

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
               : op->getOperands().drop_front(isa<WhereOp>(op) ? 1 : 0);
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
    ConstantRange range = ConstantRange::getEmpty(64);
    for (APInt value : values.getValues<APInt>()) {
      range = range.unionWith(extend(value, values.getElementType()),
                              ConstantRange::Signed);
      if (values.isSplat()) {
        break;
      }
    }
    return range;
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
  ConstantRange zero = between(0, 0);
  return TypeSwitch<Operation *, ConstantRange>(op)
      .Case<MaxOp, MinOp, RemapOp, TypecastOp, WhereOp>([&](auto) {
        ConstantRange range = in[0];
        for (const ConstantRange &other : in) {
          range = range.unionWith(other, ConstantRange::Signed);
        }
        return range;
      })
      .Case([&](AbsOp) { return in[0].abs(); })
      .Case([&](AddOp) { return in[0].add(in[1]); })
      .Case([&](BitwiseAndOp) { return in[0].binaryAnd(in[1]); })
      .Case([&](BitwiseNotOp) { return in[0].binaryNot(); })
      .Case([&](BitwiseOrOp) { return in[0].binaryOr(in[1]); })
      .Case([&](BitwiseXorOp) { return in[0].binaryXor(in[1]); })
      .Case([&](DivOp) {
        return in[0].sdiv(in[1]).unionWith(zero, ConstantRange::Signed);
      })
      .Case([&](MaximumOp) { return in[0].smax(in[1]); })
      .Case([&](MinimumOp) { return in[0].smin(in[1]); })
      .Case([&](MultiplyOp) { return in[0].multiply(in[1]); })
      .Case([&](NegOp) { return zero.sub(in[0]); })
      .Case([&](ReluOp) { return in[0].smax(zero); })
      .Case([&](RemainderOp) {
        return in[1]
            .smin(zero)
            .unionWith(in[1].smax(zero), ConstantRange::Signed)
            .unionWith(zero, ConstantRange::Signed);
      })
      .Case([&](SignOp) { return between(-1, 1); })
      .Case([&](SubtractOp) { return in[0].sub(in[1]); })
      .Case([&](SumOp sum) {
        int64_t terms =
            countElements(pick(getShape(sum.getInput()), getReducedAxes(op)));
        return between(in[0].getSignedMin().getSExtValue(),
                       in[0].getSignedMax().getSExtValue())
            .smul_fast(between(terms, terms));
      })
      .Default(all);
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
  // These round nothing.
  return isa<AbsOp, CeilOp, FloorOp, MaxOp, MaximumOp, MinOp, MinimumOp, NegOp,
             ReluOp, RemapOp, SignOp, TypecastOp, WhereOp>(op) &&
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
  return isa<DivOp, RemainderOp>(op)
             ? isNarrow(op)
             : !isa<BitcastConvertOp, PowOp, ProdOp>(op);
}

} // namespace mlir::tt
