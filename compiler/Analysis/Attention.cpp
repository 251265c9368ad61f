#include "compiler/Analysis/Attention.h"

#include "compiler/Dialect/TT/DeviceLayout.h"

#include <cfloat>

namespace mlir::tt {
namespace {

using namespace core;

std::optional<double> getNumber(Value value) {
  auto splat = dyn_cast_if_present<FloatAttr>(getSplat(value));
  return splat ? std::optional(splat.getValueAsDouble()) : std::nullopt;
}

/// The band in which a mask is true, and the remaps that say so.
std::optional<Attention::Band> findBand(Value mask,
                                        SmallVectorImpl<Operation *> &ops) {
  unsigned rank = getRank(mask);
  Access access =
      Access::of(mask, getShape(mask), getDims(mask.getContext(), rank));
  while (access.isPlain() && access.pieces[0].source.getDefiningOp<RemapOp>()) {
    ops.push_back(access.pieces[0].source.getDefiningOp());
    access = *access.inlineSource(0, Access::ofRemap(ops.back()));
  }
  auto isFill = [&](size_t piece, bool value) {
    auto fill = dyn_cast_if_present<IntegerAttr>(access.pieces[piece].fill);
    return fill && fill.getValue().getBoolValue() == value;
  };
  if (access.pieces.size() != 2 || !access.lookups.empty() ||
      !isFill(0, true) || !isFill(1, false)) {
    return std::nullopt;
  }
  SmallVector<AffineExpr> dims = getDims(mask.getContext(), 2, rank - 2);
  auto getConstant = [&](AffineExpr expr) {
    return dyn_cast<AffineConstantExpr>(access.getDomain().simplify(expr));
  };
  Attention::Band band;
  for (auto [expr, isEquality] : access.pieces[0].guard) {
    auto most = getConstant(expr + dims[1] - dims[0]);
    auto least = getConstant(dims[1] - dims[0] - expr);
    if (isEquality || (!most && !least)) {
      return std::nullopt;
    }
    band.most = most ? std::min(band.most, most.getValue()) : band.most;
    band.least = least ? std::max(band.least, least.getValue()) : band.least;
  }
  return band.least <= band.most ? std::optional(band) : std::nullopt;
}

/// Adds the ops between a product and `value`, and says if there is one.
bool addScoring(Value value, SetVector<Operation *> &ops, int depth = 0) {
  constexpr int kMaxDepth = 12;
  Operation *op = value.getDefiningOp();
  bool found = isa_and_present<ContractOp>(op) || ops.contains(op);
  if (!found && isa_and_present<ElementwiseOp>(op) && depth < kMaxDepth) {
    for (Value operand : op->getOperands()) {
      found |= addScoring(operand, ops, depth + 1);
    }
  }
  if (found) {
    ops.insert(op);
  }
  return found;
}

/// Adds users until one op alone has any that are left out.
bool addEpilogue(SetVector<Operation *> &ops) {
  constexpr int kMostOps = 32;
  for (int added = 0; added < kMostOps; ++added) {
    SetVector<Operation *> leaving;
    Operation *next = nullptr;
    for (Operation *op : ops) {
      for (Operation *user : op->getUsers()) {
        if (!ops.contains(user)) {
          leaving.insert(op);
          Operation *own = op->getBlock()->findAncestorOpInBlock(*user);
          next = next && next->isBeforeInBlock(own) ? next : own;
        }
      }
    }
    if (leaving.size() == 1 &&
        !(leaving[0]->hasOneUse() && applies(next, Fn::Typecast) &&
          mayFuse(next, leaving[0]))) {
      return leaving[0] == ops.back();
    }
    if (!isa_and_present<ElementwiseOp, RemapOp>(next)) {
      return false;
    }
    ops.insert(next);
  }
  return false;
}

bool reducesKeys(ReduceOp op, Fn fn) {
  return reduces(op, fn) && llvm::equal(op.getAxes(), Axes{getRank(op) - 1});
}

} // namespace

std::optional<Attention> Attention::match(Operation *op) {
  Attention found;
  found.mixed = dyn_cast<ContractOp>(op);
  ElementwiseOp weights =
      found.mixed ? getApplication(found.mixed.getLhs(), Fn::Exp) : nullptr;
  ElementwiseOp shifted =
      weights ? getApplication(weights.getOperand(0), Fn::Subtract) : nullptr;
  auto spread =
      shifted ? shifted.getOperand(1).getDefiningOp<RemapOp>() : nullptr;
  ElementwiseOp shift =
      spread ? getApplication(spread->getOperand(0), Fn::Maximum) : nullptr;
  if (!shift || found.mixed.isExact() || !getElementType(weights).isF32() ||
      getNumber(shift.getOperand(1)) != -FLT_MAX ||
      weights.getResult().getNumUses() != 2) {
    return std::nullopt;
  }
  found.scores = shifted.getOperand(0);
  found.top = shift.getOperand(0).getDefiningOp<ReduceOp>();
  for (Operation *user : weights->getUsers()) {
    found.total = found.total ? found.total : dyn_cast<ReduceOp>(user);
  }
  if (!reducesKeys(found.top, Fn::Maximum) ||
      !reducesKeys(found.total, Fn::Add) ||
      found.top.getInput() != found.scores ||
      Access::ofRemap(spread) !=
          Access::of(
              shift, getShape(spread),
              broadcastView(op->getContext(), getShape(shift), getShape(spread))
                  .map.getResults()) ||
      !addScoring(found.scores, found.ops)) {
    return std::nullopt;
  }
  found.ops.insert_range(std::initializer_list<Operation *>{
      found.top, shift, spread, shifted, weights, found.total, op});
  if (!addEpilogue(found.ops) || llvm::any_of(found.ops, [&](Operation *each) {
        return each->getBlock() != op->getBlock();
      })) {
    return std::nullopt;
  }

  SmallVector<Operation *> masks;
  if (auto choice = getApplication(found.scores, Fn::Where);
      choice && getNumber(choice.getOperand(2)) == -HUGE_VAL &&
      (found.band = findBand(choice.getOperand(0), masks))) {
    found.scores = choice.getOperand(1);
    Operation *result = found.ops.pop_back_val();
    found.ops.insert_range(masks);
    found.ops.insert(result);
  }
  // A scale that can neither overflow nor underflow joins the exponential's
  // own.
  if (auto scaled = getApplication(found.scores, Fn::Multiply);
      scaled && getNumber(scaled.getOperand(1)) > 0x1p-20 &&
      getNumber(scaled.getOperand(1)) <= 1) {
    found.scores = scaled.getOperand(0);
    found.scale = *getNumber(scaled.getOperand(1));
  }
  return found;
}

} // namespace mlir::tt
